/** Whether a job that stands still is stalled. docs/stalls.md has the same as a table. */
import type { ActivityLine, STALL_CAUSES } from '../log/activity-schema.ts';
import { SAME_MOMENT_SECONDS } from '../waits/classify.ts';
import { hasCrashed, isCertain } from './certainty.ts';
import {
  doubtfulWorkSeconds,
  hasBegun,
  isExplained,
  loopingSeconds,
  secondsToTell,
  secondsWithoutProgress,
  surelyWaitedSeconds,
  waitedSeconds,
  type Situation,
} from './durations.ts';
import { stillSecondsOf, type Evidence } from './evidence.ts';
import { hostOf, type Host } from './host.ts';
import { kernelsOf, type Kernels } from './kernels.ts';
import { HOST_STALL_SECONDS, KERNEL_STALL_SECONDS, OTHER_WORK_STALL_SECONDS } from './limits.ts';
import { judgeRanks } from './ranks.ts';

export { overdueAfter } from './kernels.ts';

/** The last two are never a stall's. */
export type Cause = (typeof STALL_CAUSES)[number] | 'paused' | 'suspended';

type StalledRun = NonNullable<ActivityLine['stalledRun']>;

export interface Standstill {
  isStall: boolean;
  /** Null where the log does not tell. */
  cause: Cause | null;
  seconds: number;
  /** See `Stillness` for these. */
  certain?: boolean;
  isExplained?: boolean;
  waitingSeconds?: number | null;
  host?: Host | null;
  kernels?: Kernels;
  /** The run that holds a command up. */
  run?: StalledRun;
}

/** Writers promise a line a second. */
export const SILENT_AFTER_SECONDS = 3;

/** Null while the run moves as usual. */
export function standstillOf(evidence: Evidence): Standstill | null {
  const { t, silentSeconds, hold, activity } = evidence;
  if (evidence.isSuspended) {
    // Stopping a stalled job, as a debugger does, does not cure it.
    const before = standstillOf({ ...evidence, isSuspended: false, silentSeconds: 0 });
    return before?.isStall
      ? before
      : { isStall: false, cause: 'suspended', seconds: silentSeconds };
  }
  if (hold?.name)
    return { isStall: false, cause: 'paused', seconds: Math.max(0, t - hold.t) + silentSeconds };
  if (silentSeconds > SILENT_AFTER_SECONDS) return judge(throughSilence(evidence));
  if (activity?.host === 'suspended' && !activity.stalledRun)
    return { isStall: false, cause: 'suspended', seconds: t - (activity.hostSince ?? t) };
  if ((evidence.unseen && !activity) || hasJustMoved(evidence)) return null;
  return judge(silentSeconds > 0 ? { ...evidence, silentSeconds: 0 } : evidence);
}

/** Nearly every line of a log is from such a moment, and needs no judging. */
function hasJustMoved({ clocks, isSteady, start, activity }: Evidence): boolean {
  const seconds = Math.max(clocks.ownStillSeconds, isSteady ? clocks.countStillSeconds : 0);
  return (
    seconds <= Math.min(KERNEL_STALL_SECONDS, start.stallAfter ?? Infinity) && !activity?.stalledRun
  );
}

/** A silent writer's clocks run on, and what it last said of the GPU no longer holds. */
function throughSilence(evidence: Evidence): Evidence {
  const { clocks, silentSeconds } = evidence;
  const stillSeconds = stillSecondsOf(evidence) + silentSeconds;
  return {
    ...evidence,
    t: evidence.t + silentSeconds,
    clocks: { ...clocks, ownStillSeconds: stillSeconds, countStillSeconds: stillSeconds },
    start: { ...evidence.start, tellsOfFlights: true },
    flight: null,
    activity: null,
    ranks: null,
  };
}

/** The run inside a command that is stalled, unless the command knows better. */
function heldUpBy({ evidence, host }: Situation): StalledRun | undefined {
  const { t, activity, clocks } = evidence;
  const run = activity?.stalledRun ?? undefined;
  if (!run || run.certain || run.cause === 'kernel') return run;
  const hasMovedSince = t - clocks.countStillSeconds > run.since + 2 * SAME_MOMENT_SECONDS;
  const isAtOtherWork = !run.limitSeconds && host && isExplained(host.waits);
  return hasMovedSince || isAtOtherWork ? undefined : run;
}

function causeOf({ evidence, host, kernels: { gpu } }: Situation): Cause | null {
  const { start, activity, silentSeconds } = evidence;
  if (silentSeconds > 0) return 'silent';
  if (evidence.ranks?.holdup?.waiters.size) return 'peers';
  if (gpu?.kernel?.isCollective || host?.waits.chain.some(({ doing }) => doing === 'ranks'))
    return 'peers';
  if (activity ? activity.running.length > 0 : gpu?.kernel) return 'kernel';
  return host || (start.tellsOfFlights && !activity) ? 'host' : null;
}

/** A kernel that counts has a run of its own to judge it. */
const hasCountingKernel = ({ activity }: Evidence): boolean =>
  !!activity?.running.some(({ run, ticks }) => run || ticks);

function isTooLong(situation: Situation): boolean {
  const { evidence, host, kernels } = situation;
  const { start, clocks, activity } = evidence;
  // A command's SDK runs know their own pauses and limits.
  const isOwnJudge = !activity?.hasRuns && !hasCountingKernel(evidence);
  if (start.stallAfter) return isOwnJudge && secondsWithoutProgress(situation) > start.stallAfter;
  const patience = Math.max(HOST_STALL_SECONDS, clocks.longWaitSeconds);
  return (
    kernels.isOverdue ||
    (isOwnJudge && Math.max(loopingSeconds(situation), waitedSeconds(situation)) > patience) ||
    (isOwnJudge && doubtfulWorkSeconds(situation) > Math.max(OTHER_WORK_STALL_SECONDS, patience)) ||
    (!!host && hasCrashed(evidence, host.waits))
  );
}

/** Short of a stall: whether it has been still for longer than usual, and anything is known of why. */
function isWorthTelling({ evidence, host, kernels }: Situation, seconds: number): boolean {
  // The other ranks' logs may show that this wait cannot end, however long its usual ones are.
  if (evidence.silentSeconds > 0 || evidence.ranks?.holdup?.waiters.size) return true;
  if (seconds <= evidence.clocks.usualWaitSeconds || hasCountingKernel(evidence)) return false;
  return (
    !!host?.isDetailed ||
    !!evidence.ranks?.holdup ||
    (!evidence.unseen && (hasBegun(evidence) || !!kernels.launch))
  );
}

function judge(evidence: Evidence): Standstill | null {
  const { t, isSteady, sightings } = evidence;
  const kernels = kernelsOf(evidence);
  const host = hostOf(evidence, kernels.gpu);
  const situation = { evidence, host, kernels };
  const run = heldUpBy(situation);
  // A run's certainty is not its command's, whose other programs may go on.
  const ofRanks = judgeRanks(evidence, host);
  const certain = ofRanks === 'certain' || (!!host && isCertain(evidence, host.waits, kernels));
  const isStall = certain || !!ofRanks || !!run || isTooLong(situation);
  const seconds = Math.max(secondsToTell(situation), run ? t - run.since : 0);
  if (!isStall && !isWorthTelling(situation, seconds)) return null;
  const waits = !isStall && host?.isDetailed && host.waits.diedOf === null ? host.waits : null;
  const hasNoCountToMove = !isSteady && !kernels.launch && waits?.state === 'working';
  const explained = !!waits && (isExplained(waits) || hasNoCountToMove);
  return {
    isStall,
    certain,
    isExplained: explained,
    cause: run && !evidence.ranks?.holdup ? run.cause : causeOf(situation),
    seconds: explained ? Math.min(seconds, t - sightings.unchangedSince) : seconds,
    waitingSeconds: surelyWaitedSeconds(situation),
    host,
    kernels,
    run,
  };
}
