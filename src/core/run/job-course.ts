/** The charts of a job whose ranks have a log each. */
import type { Curve, Detail, Span } from '../snapshot/detail.ts';
import type { History } from './history.ts';

const MOST_CHARTED_RANKS = 16;

/** Of many ranks, a few are read, evenly spread, and stand for all. */
export function chartedAmong<T>(ranks: T[]): T[] {
  const step = Math.ceil(ranks.length / MOST_CHARTED_RANKS);
  return ranks.filter((_, at) => at % step === 0);
}

/** A rank that has ended keeps its count. A rate is known only where some rank's is. */
function sumOf(curves: Curve[], scale: number): Curve {
  const counts = curves.map(() => 0);
  const rate = (curves[0]?.rate ?? []).map((_, at) => {
    const rates = curves.flatMap((curve) => curve.rate[at] ?? []);
    return rates.length > 0 ? scale * rates.reduce((sum, one) => sum + one) : null;
  });
  const done = rate.map((_, at) => {
    curves.forEach((curve, rank) => (counts[rank] = curve.done[at] ?? counts[rank] ?? 0));
    const isKnown = curves.some((curve) => curve.done[at] !== null);
    return isKnown ? scale * counts.reduce((sum, one) => sum + one) : null;
  });
  return { done, rate };
}

/** `read` are the charted ones of `logs`, in the order of their ranks. All but the count and the rate is the first one's. */
export function jobDetail(read: History[], logs: number, zoom: Span | null): Detail {
  const starts = read.map(
    ({ tracker }) => (Date.parse(tracker.start?.startedAt ?? '') || 0) / 1000,
  );
  const delays = starts.map((start) => start - Math.min(...starts));
  const ends = read.map(({ tracker }, at) => tracker.t + (delays[at] ?? 0));
  const [from, to] = zoom ?? [0, Math.max(...ends)];
  const details = read.map((history, at) => {
    const delay = delays[at] ?? 0;
    return history.detail([from - delay, to - delay], null);
  });
  const [first] = details as [Detail];
  const delay = delays[0] ?? 0;
  const later = ([start, end]: Span): Span => [start + delay, end + delay];
  const curves = details.map(({ curve }) => curve);
  // A command's own count is the whole job's.
  const own = curves[read.findIndex(({ tracker }) => tracker.ownCount)];
  return {
    ...first,
    times: first.times.map((t) => t + delay),
    curve: own ?? sumOf(curves, logs / read.length),
    stalls: first.stalls.map(later),
    phases: first.phases.map((phase) => ({ ...phase, span: later(phase.span) })),
    blocks: null,
    chartedRanks: own ? logs : read.length,
  };
}
