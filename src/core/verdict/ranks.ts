/** What the waits between ranks add to the verdict. */
import { isBeyondDoubt, waitedSeconds } from '../ranks/holdup.ts';
import type { Holdup } from '../ranks/model.ts';
import { SAME_MOMENT_SECONDS } from '../waits/classify.ts';
import { stillSecondsOf, type Evidence } from './evidence.ts';
import type { Host } from './host.ts';
import { CERTAIN_AFTER_SECONDS } from './limits.ts';

/** Whether ranks have waited long enough for what cannot come. That is a stall, whatever the limit. */
export function isLostCause(holdup: Holdup, seconds: number): boolean {
  const waitsForTheDead = holdup.cause === 'died' && holdup.waiters.size > 0 && !holdup.isInferred;
  return (holdup.isHopeless || waitsForTheDead) && seconds > CERTAIN_AFTER_SECONDS;
}

export function judgeRanks(evidence: Evidence, host: Host | null): 'certain' | 'stalled' | null {
  const { t, ranks } = evidence;
  const holdup = ranks?.holdup;
  const seconds = holdup ? Math.min(waitedSeconds(holdup, t), stillSecondsOf(evidence)) : 0;
  if (!holdup || !isLostCause(holdup, seconds)) return null;
  // Beside the ranks, the command may have other programs at work.
  const isIdle = !!host?.isDetailed && host.waits.t - host.waits.anyWorkedAt > SAME_MOMENT_SECONDS;
  return isIdle && isBeyondDoubt(ranks, t) ? 'certain' : 'stalled';
}
