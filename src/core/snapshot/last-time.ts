/** Compares a repeated job with its last run. */
import { formatDuration, formatRate } from '../words/format.ts';
import type { Snapshot } from './snapshot.ts';

/** The latest earlier run of the same name and unit that did all its work. */
export function lastTimeOf(run: Snapshot, all: Iterable<Snapshot>): Snapshot | null {
  let last: Snapshot | null = null;
  for (const other of all) {
    const same =
      other.name === run.name &&
      other.unit === run.unit &&
      other.rank?.count === run.rank?.count &&
      other.ranks?.count === run.ranks?.count &&
      other.foldedInto !== (run.foldedInto ?? '');
    const whole = other.state === 'done' && (other.percent ?? 100) === 100;
    const { startedAt } = other;
    if (!same || !whole || !startedAt || startedAt >= (run.startedAt ?? '')) continue;
    if (startedAt > (last?.startedAt ?? '')) last = other;
  }
  return last;
}

/** By rate, since the two may differ in size. */
export function formatComparison(run: Snapshot, other: Snapshot): string {
  const facts = `${formatRate(other.rate)} in ${formatDuration(other.elapsedSeconds)}`;
  if (!run.rate || !other.rate || run.unit !== other.unit) return facts;
  const ratio = run.rate / other.rate;
  const percent = Math.round(Math.abs(ratio - 1) * 100);
  if (percent < 2) return `${facts}; this one is as fast`;
  if (ratio >= 2) return `${facts}; this one is ${Number(ratio.toPrecision(2))} times as fast`;
  return `${facts}; this one is ${percent}% ${ratio > 1 ? 'faster' : 'slower'}`;
}
