import type { Snapshot } from '../snapshot/snapshot.ts';
import type { Why } from './model.ts';

/** A look's time is cut to the second, and a log is a little behind its job. */
const SLACK_SECONDS = 1.5;

/** When an answer was taken, in seconds into its run. Both times are by the job's own clock. */
export const secondsInto = ({ takenAt }: Why, { startedAt }: Pick<Snapshot, 'startedAt'>): number =>
  (Date.parse(takenAt ?? '') - Date.parse(startedAt ?? '')) / 1000;

/** Whether an answer was taken in the stall or the quiet spell that the run is in. */
export function isOfThisStandstill(
  why: Why,
  run: Pick<Snapshot, 'startedAt' | 'elapsedSeconds'>,
  { seconds }: { seconds: number },
): boolean {
  return !(secondsInto(why, run) + SLACK_SECONDS < (run.elapsedSeconds ?? NaN) - seconds);
}

/** Whether the run has moved since an answer was taken, and has then stalled. */
export function isFromBeforeStall(
  why: Why,
  run: Pick<Snapshot, 'startedAt' | 'elapsedSeconds' | 'stall'>,
): boolean {
  return !!run.stall && !isOfThisStandstill(why, run, run.stall);
}
