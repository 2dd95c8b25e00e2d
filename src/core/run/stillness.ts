import type { PythonFrame } from '../log/parts-schema.ts';
import type { Place } from '../log/ranks-schema.ts';
import type { Line } from '../log/schema.ts';
import { waitedSeconds } from '../ranks/holdup.ts';
import { placeOfCulprit } from '../ranks/model.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import { idIn, type LastSeen, type Stillness } from '../snapshot/snapshot.ts';
import type { Evidence } from '../verdict/evidence.ts';
import type { Standstill } from '../verdict/standstill.ts';
import { followWaits } from '../waits/follow-waits.ts';
import { raisedAt } from '../waits/libraries.ts';
import { placeOf, type Waits } from '../waits/model.ts';
import { asClause } from '../words/format.ts';
import { formatHoldup, inThePast } from '../words/ranks.ts';
import { causeInWords, hasOldFrames, threadsInWords } from '../words/stillness.ts';
import type { PartHistory } from './part-history.ts';

export const inMilliseconds = (seconds: number): number =>
  Math.max(0, Math.round(seconds * 1000) / 1000);

const ifKnown = (seconds: number | null | undefined): number | null =>
  seconds == null ? null : inMilliseconds(seconds);

const asPlace = (frame: PythonFrame | null): Place | null =>
  frame && { file: frame.file, line: frame.line, function: frame.function };

const currentPlaceOf = (waits: Waits): PythonFrame | null =>
  hasOldFrames(waits) ? null : placeOf(waits);

/** A verdict, as a snapshot gives it. `origin` is the host or folder that the run is watched in. */
export function stillnessOf(
  still: Standstill,
  evidence: Evidence,
  origin: string | null,
  traceback: string | null,
): Stillness {
  const { cause, seconds, run, host } = still;
  const launch = still.kernels?.launch;
  const names = launch && !launch.isCopy ? [launch.oneOf, launch.holds, [launch.name]] : [];
  const waits = host?.isDetailed ? host.waits : null;
  const crash = waits?.diedOf ? raisedAt(traceback) : null;
  const holdup = evidence.ranks?.holdup;
  const [culprit] = holdup?.culprits ?? [];
  const own = {
    doing: waits?.end.doing ?? null,
    place: asPlace(crash ?? (waits && currentPlaceOf(waits))),
    summary: causeInWords(still, evidence, crash),
  };
  const { doing, place, summary } = holdup?.waiters.size
    ? {
        doing: culprit?.standing?.doing ?? own.doing,
        place: placeOfCulprit(holdup) ?? own.place,
        summary: formatHoldup(holdup, waitedSeconds(holdup, evidence.t)),
      }
    : own;
  return {
    certain: !!still.certain,
    waitingSeconds: ifKnown(still.waitingSeconds),
    kernelSeconds: ifKnown(still.kernels?.oldestSeconds),
    cause,
    seconds: inMilliseconds(seconds),
    kernels: names.find(({ length }) => length > 0) ?? [],
    run: run ? idIn(origin, run.id) : null,
    limitSeconds: run?.limitSeconds ?? evidence.start.stallAfter,
    doing,
    place,
    diedOf: waits?.diedOf ?? null,
    isExplained: !!still.isExplained,
    summary,
  };
}

/** By its last `parts` line alone, so that a skimmed log gives the same. */
export function lastSeenOf({ parts, gpu }: PartHistory, isCounting: boolean): LastSeen | null {
  const waits = parts && followWaits(parts, gpu, { isCounting });
  const summary = waits && threadsInWords(waits, 'was');
  if (!summary) return null;
  const { t, end } = waits;
  return {
    elapsedSeconds: t,
    doing: end.doing,
    place: asPlace(currentPlaceOf(waits)),
    stallSeconds: null,
    summary,
  };
}

/** Whoever ended a stalled run's log for it has left the verdict in the end line. */
export function lastSeenAtEnd(seen: LastSeen | null, { t, stall }: Line<'end'>): LastSeen | null {
  if (!stall) return seen;
  return {
    elapsedSeconds: t ?? seen?.elapsedSeconds ?? 0,
    doing: seen?.doing ?? null,
    place: seen?.place ?? null,
    stallSeconds: stall.seconds,
    summary: stall.summary,
  };
}

/** The rank that held a job up says more than the thread that drove it. */
export function withHoldup(seen: LastSeen | null, ranks: Ranks | null): LastSeen | null {
  if (!seen || !ranks?.holdup) return seen;
  const { cause, summary, place } = ranks.holdup;
  return cause === 'died' ? null : { ...seen, place, summary: inThePast(asClause(summary)) };
}
