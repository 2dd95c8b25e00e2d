/** For how long each kind of standstill has lasted. The verdict holds these against its limits. */
import { OWN_COUNT_UNIT } from '../log/activity-schema.ts';
import { threadsOf } from '../waits/awaited.ts';
import { isDriversThread, isInEventLoop } from '../waits/libraries.ts';
import type { Waits } from '../waits/model.ts';
import { couldReleaseKernel } from '../waits/releasers.ts';
import { stillSecondsOf, type Evidence } from './evidence.ts';
import type { Host } from './host.ts';
import type { Kernels } from './kernels.ts';

/** The evidence, and what it says of the host and of the GPU. */
export interface Situation {
  evidence: Evidence;
  host: Host | null;
  kernels: Kernels;
}

/** It waits for the outside, or works outside its usual loop. */
export const isExplained = ({ state, isUsual, diedOf }: Waits): boolean =>
  diedOf === null && (state === 'outside' || (state === 'working' && isUsual === false));

/** Until a command first launches or counts, work on the host is all the progress that there is. */
export const hasBegun = ({ activity, start, hasCounted }: Evidence): boolean =>
  !activity || (start.unit === OWN_COUNT_UNIT ? hasCounted : activity.launched > 0);

/** From the latest of `times` to the line that `waits` come from: evidence is as old as its line. */
function idleSeconds(evidence: Evidence, waits: Waits, ...times: (number | null)[]): number {
  const from = Math.max(evidence.launchedAt, ...times.map((t) => t ?? 0));
  return Math.max(0, Math.min(stillSecondsOf(evidence), waits.t - from));
}

/** One rank often scores or saves alone, so with no loop learnt yet, its Python is given the doubt. */
const mayBeApart = ({ isRank }: Evidence, { state, isUsual, end }: Waits): boolean =>
  isRank &&
  state === 'working' &&
  isUsual === null &&
  !!end.place &&
  end.process.framesFrom === null;

/** A steady count has stood still while the job went round its usual loop, or sat in it. */
export function loopingSeconds({ evidence, host }: Situation): number {
  const { t, clocks, isSteady, sightings } = evidence;
  const isElsewhere =
    !!host &&
    (host.waits.isUsual === false || isExplained(host.waits) || mayBeApart(evidence, host.waits));
  if (!isSteady || isElsewhere) return 0;
  return Math.min(clocks.countStillSeconds, t - sightings.explainedAt);
}

/**
 * The job has only computed, anywhere. A quick function of the usual loop leaves no sample, so a
 * loop in it that never ends looks like other work.
 */
function onlyComputedSeconds({ evidence, host }: Situation): number {
  const { activity, sightings } = evidence;
  if (host?.waits.end.doing !== 'computing') return 0;
  // A loop of launches that nobody sees looks like computing.
  const seesLaunches = !!activity && !activity.unseen;
  if (!seesLaunches && threadsOf(host.waits.end.process).some(isDriversThread)) return 0;
  return idleSeconds(evidence, host.waits, sightings.printedAt, sightings.notComputingAt);
}

/** Every part that the job waits for has only waited. What its helpers do is left out. */
export function waitedSeconds(
  { evidence, host, kernels }: Situation,
  printedAt = evidence.sightings.printedAt,
): number {
  const { t, sightings } = evidence;
  if (kernels.mayWork) return 0;
  // With no word of its threads, a job in a collective is taken to wait in it.
  if (!host?.isDetailed && kernels.gpu?.kernel?.isCollective)
    return Math.min(stillSecondsOf(evidence), t - (kernels.launch?.since ?? t));
  if (host?.waits.state !== 'waiting') return 0;
  return idleSeconds(evidence, host.waits, host.waits.workedAt, printedAt, sightings.explainedAt);
}

/** An event loop has had a connection open, on which it may be fed, or only be told to wait. */
function onlyListenedSeconds({ evidence, host }: Situation): number {
  if (host?.waits.state !== 'unknown' || !isInEventLoop(host.waits.end.thread.frames)) return 0;
  const { printedAt, explainedAt } = evidence.sightings;
  return idleSeconds(evidence, host.waits, printedAt, explainedAt);
}

/** A steady count has stood still in what looks like other work, but may be an endless loop. */
export function doubtfulWorkSeconds(situation: Situation): number {
  if (!situation.evidence.isSteady) return 0;
  // A loop that retries for ever prints at each try.
  return Math.max(
    onlyComputedSeconds(situation),
    onlyListenedSeconds(situation),
    waitedSeconds(situation, 0),
  );
}

/** The same, as grounds for a kill: every thread counts, and each end must be known. */
export function surelyWaitedSeconds({ evidence, host, kernels }: Situation): number | null {
  if (kernels.mayWork || !host || host.waits.waitingSince === null) return null;
  if (host.waits.mayWorkLightly || kernels.isGuessed) return null;
  const { parts } = evidence.sightings;
  if (kernels.foundWaitingAt !== null && parts && couldReleaseKernel(parts, host.waits))
    return null;
  const times = [host.waits.waitingSince, evidence.sightings.explainedAt, kernels.foundWaitingAt];
  return idleSeconds(evidence, host.waits, ...times);
}

/** What the user's own limit is held against. */
export function secondsWithoutProgress(situation: Situation): number {
  const { evidence, host } = situation;
  const looping = Math.max(loopingSeconds(situation), doubtfulWorkSeconds(situation));
  if (evidence.unseen) return looping;
  if (hasBegun(evidence)) return Math.max(looping, stillSecondsOf(evidence));
  if (!host || host.waits.state === 'working') return looping;
  return Math.max(looping, idleSeconds(evidence, host.waits, host.waits.workedAt));
}

/** As in "no progress for 0:40". It runs on between lines, and is no less than any of the above. */
export function secondsToTell({ evidence, host, kernels }: Situation): number {
  const { t, clocks, activity, isSteady } = evidence;
  const isIdle = !hasBegun(evidence) && host?.waits.state !== 'working' && !host?.waits.diedOf;
  return Math.max(
    Math.min(stillSecondsOf(evidence), isIdle ? t - (host?.waits.workedAt ?? 0) : Infinity),
    isSteady ? clocks.countStillSeconds : 0,
    kernels.isOverdue && !activity ? clocks.ownStillSeconds : 0,
  );
}
