/** The one answer to "which rank?", from the best evidence that there is. */
import { holdupByCalls } from './by-calls.ts';
import { holdupByPlaces, isKnownToWait } from './by-places.ts';
import { firstFailureOf, followsAnother, isTimeOut } from './first-failure.ts';
import { sinceOf, type Holdup, type RanksNow, type SeenRank } from './model.ts';

/** A rank that ends after waiting this long has been timed out or stopped, and is not the cause. */
const LONG_WAIT_SECONDS = 30;
/** A launcher that is going to restart its ranks gives the others 30 s to stop. */
const RESTART_SECONDS = 60;

function ofWaits(ranks: SeenRank[], count: number): Holdup | null {
  const byCalls = holdupByCalls(ranks);
  if (!byCalls) return holdupByPlaces(ranks, count);
  // Those that NCCL lacks may be waiting for ranks themselves, through gloo or MPI.
  const leadsOn = byCalls.cause === 'absent' && byCalls.culprits.every(isKnownToWait);
  const byPlaces = leadsOn ? holdupByPlaces(ranks, count) : null;
  return byPlaces?.culprits.length ? byPlaces : byCalls;
}

/** As it was just before `t`. */
const before = (ranks: SeenRank[], t: number): SeenRank[] =>
  ranks.map((rank) => (rank.end && rank.end.t >= t ? { ...rank, end: null } : rank));

/** What held the job up when the first of its waiting ranks gave up, if it had long waited. */
function beforeTimeOut(ranks: SeenRank[], count: number): Holdup | null {
  const hasWaitedLong = (rank: SeenRank): boolean =>
    !!rank.end &&
    rank.end.exitCode !== 0 &&
    (!rank.end.exception || followsAnother(rank.end.exception)) &&
    rank.end.t - (sinceOf(rank) ?? Infinity) >
      (isTimeOut(rank.end.exception) ? 0 : LONG_WAIT_SECONDS);
  const timedOut = ranks.filter(hasWaitedLong);
  const t = timedOut.reduce((first, { end }) => Math.min(first, end?.t ?? first), Infinity);
  const then = timedOut.length > 0 ? before(ranks, t) : [];
  const holdup = ofWaits(then, count);
  if (!holdup || holdup.isInferred || firstFailureOf(then)) return null;
  const waited = new Set([...holdup.waiters.keys()].map(({ index }) => index));
  const first = firstFailureOf(ranks);
  return !first || waited.has(first.index) ? { ...holdup, isHopeless: false, until: t } : null;
}

/** Null if no rank waits for another, and none has failed. `count` is that of the whole job. */
export function holdupOf(ranks: SeenRank[], count: number): Holdup | null {
  const earlier = beforeTimeOut(ranks, count);
  if (earlier) return earlier;
  const [holdup, failed] = [ofWaits(ranks, count), firstFailureOf(ranks)];
  if (!failed) return holdup;
  const waiters = holdup?.waiters ?? new Map<SeenRank, null>();
  const isAwaited = holdup?.cause === 'absent' && holdup.culprits.includes(failed);
  return {
    cause: 'died',
    culprits: [failed],
    waiters,
    direct: isAwaited ? holdup.direct : [...waiters.keys()],
    isInferred: holdup?.isInferred ?? false,
    isHopeless: isAwaited && holdup.isHopeless,
  };
}

/** For how long its waiters have waited at `now`. */
export function waitedSeconds({ waiters, until = Infinity }: Holdup, now: number): number {
  let latest = -Infinity;
  for (const rank of waiters.keys()) latest = Math.max(latest, sinceOf(rank) ?? latest);
  return latest === -Infinity ? 0 : Math.max(0, Math.min(now, until) - latest);
}

/** Whether nothing is left that could let a hopeless job go on, or that is worth waiting for. */
export function isBeyondDoubt({ ranks, count, holdup }: RanksNow, now: number): boolean {
  const mayWork = ({ standing, kernel, end }: SeenRank): boolean =>
    end ? end.isAlive : !standing || standing.anyWorks || !!kernel;
  if (!holdup?.isHopeless || ranks.length < count || ranks.some(mayWork)) return false;
  const endedAt = holdup.culprits[0]?.end?.t;
  if (holdup.cause === 'mismatch' || endedAt === undefined) return true;
  const isAnyBound = [...holdup.waiters.keys()].some(({ standing }) => standing?.isBound);
  return isAnyBound && now - endedAt > RESTART_SECONDS;
}
