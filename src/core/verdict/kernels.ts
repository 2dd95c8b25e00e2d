/** The GPU as a part of the job: what runs on it, and what is known of that. */
import type { RunningLaunch } from '../log/activity-schema.ts';
import type { Gpu } from '../waits/model.ts';
import { stillSecondsOf, type Evidence } from './evidence.ts';
import {
  HOST_STALL_SECONDS,
  KERNEL_STALL_SECONDS,
  LAUNCHES_TO_KNOW,
  TIMES_ITS_LONGEST,
  WORKING_TIMES_ITS_LONGEST,
} from './limits.ts';

const isNccls = (name: string): boolean => name.startsWith('nccl');

/** Logs of an earlier release have only the names. */
const isCollective = ({ isCollective, name, holds, oneOf }: RunningLaunch): boolean =>
  isCollective || holds.some(isNccls) || (oneOf.length > 0 ? oneOf : [name]).every(isNccls);

/** The age from which a launch is far older than it has ever been. Infinite if it has no such past. */
export function overdueAfter(
  { times, longestSeconds }: Pick<RunningLaunch, 'times' | 'longestSeconds'>,
  isFoundWorking = false,
): number {
  if ((times ?? 0) < LAUNCHES_TO_KNOW || longestSeconds === null) return Infinity;
  return isFoundWorking
    ? Math.max(HOST_STALL_SECONDS, WORKING_TIMES_ITS_LONGEST * longestSeconds)
    : Math.max(KERNEL_STALL_SECONDS, TIMES_ITS_LONGEST * longestSeconds);
}

export interface Kernels {
  /** Undefined where launches cannot be seen. */
  gpu: Gpu | undefined;
  /** Something is in flight that may be working. */
  mayWork: boolean;
  /** Under `exec`: the one to name. */
  launch?: RunningLaunch;
  /** The age of the oldest one that a debugger could look into. */
  oldestSeconds: number | null;
  /** A kernel that ticks has been still, or every launch has run, for far longer than usual. */
  isOverdue: boolean;
  /** When a look found them all waiting. */
  foundWaitingAt: number | null;
  /** A kernel is taken to wait for a late rank, which nothing proves. */
  isGuessed?: boolean;
}

/** A look holds for the launches that had begun by then, until anything moves. */
function lookAt(evidence: Evidence, latestBegan: number): Evidence['sightings']['look'] {
  const { look } = evidence.sightings;
  return look && look.t >= Math.max(latestBegan, evidence.movedAt) ? look : null;
}

function ofRun(evidence: Evidence): Kernels {
  const { t, start, flight, clocks } = evidence;
  const since = flight?.since ?? null;
  // A writer that does not tell of its launches is taken to be in a kernel that ticks.
  const tickingSeconds = !start.tellsOfFlights
    ? Infinity
    : flight?.ticks || flight?.inner
      ? t - (since ?? t)
      : 0;
  const look = since === null ? null : lookAt(evidence, since);
  const finding = look?.finding ?? null;
  return {
    // An SDK sees only the launches of its own run.
    gpu: since === null ? undefined : { kernel: { isCollective: false, finding } },
    mayWork: since !== null && finding !== 'waits',
    oldestSeconds: since === null ? null : t - since,
    isOverdue: Math.min(clocks.ownStillSeconds, tickingSeconds) > clocks.kernelPatienceSeconds,
    foundWaitingAt: look?.finding === 'waits' ? look.t : null,
  };
}

export function kernelsOf(evidence: Evidence): Kernels {
  const { t, activity } = evidence;
  if (!activity) return ofRun(evidence);
  const { running, inFlight, waitsIn, unseen } = activity;
  const waiters = new Set(
    [...(evidence.ranks?.holdup?.waiters.keys() ?? [])].map((one) => one.index),
  );
  const isOfWaiter = ({ rank }: RunningLaunch): boolean => rank !== null && waiters.has(rank);
  const started = running.filter(({ waitsForStream }) => !waitsForStream);
  const own = started.filter((one) => !isCollective(one) && !isOfWaiter(one));
  // Where a rank runs a kernel of its own, that is what the others wait for.
  const begun = own.length > 0 ? started.filter((one) => !isOfWaiter(one)) : started;
  const kernels = own.filter(({ isCopy }) => !isCopy);
  const areAllListed = !unseen && running.length >= (inFlight ?? Infinity);
  const isInCollective = begun.length > 0 && own.length === 0;
  const areAllLookedAt = areAllListed && kernels.length > 0 && kernels.length === begun.length;
  const look = kernels.length > 0 ? lookAt(evidence, Math.max(...kernels.map(sinceOf))) : null;
  const finding = look?.finding === 'works' || areAllLookedAt ? (look?.finding ?? null) : null;
  const isIdle = running.length === 0 && !inFlight;
  const isOverdue = (one: RunningLaunch): boolean =>
    Math.min(stillSecondsOf(evidence), t - one.since) >
    // Any of a rank's kernels may be waiting for a peer.
    Math.max(overdueAfter(one, finding === 'works'), evidence.isRank ? HOST_STALL_SECONDS : 0);
  return {
    gpu: unseen
      ? undefined
      : { kernel: isIdle ? null : { isCollective: isInCollective, finding }, waitsIn },
    mayWork: !!unseen || !(isIdle || finding === 'waits' || (isInCollective && areAllListed)),
    launch: own[0] ?? begun[0] ?? running[0],
    oldestSeconds:
      kernels.length > 0 && own.length === begun.length
        ? t - Math.min(...kernels.map(sinceOf))
        : null,
    // One kernel may be waiting for another, so it takes all of them.
    isOverdue:
      areAllListed &&
      own.length > 0 &&
      own.length === begun.length &&
      own.every((one) => !one.run && !one.ticks && isOverdue(one)),
    foundWaitingAt: finding === 'waits' ? (look?.t ?? null) : null,
    isGuessed: started.some((one) => isOfWaiter(one) && !isCollective(one)),
  };
}

const sinceOf = ({ since }: RunningLaunch): number => since;
