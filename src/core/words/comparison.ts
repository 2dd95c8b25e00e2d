import { countOf } from '../snapshot/progress.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { isLive } from '../verdict/state.ts';
import { formatDuration, formatRate } from './format.ts';

const stoppedShort = ({ state, percent }: Snapshot): boolean =>
  !isLive(state) && (state !== 'done' || (percent ?? 100) < 100);

/** By rate, since the two may differ in size. A job's first part may be far easier than the rest. */
export function formatComparison(run: Snapshot, other: Snapshot): string {
  const [ours, theirs] = [countOf(run), countOf(other)];
  const facts = `${formatRate(theirs.rate)} in ${formatDuration(other.elapsedSeconds)}`;
  if (!ours.rate || !theirs.rate || ours.unit !== theirs.unit) return facts;
  if (stoppedShort(run) || stoppedShort(other))
    return `${facts}; ${stoppedShort(run) ? 'this' : 'that'} one did not finish, so they are not compared`;
  const subject = isLive(run.state) ? 'at present this one' : 'this one';
  const ratio = ours.rate / theirs.rate;
  const percent = Math.round(Math.abs(ratio - 1) * 100);
  if (percent < 2) return `${facts}; ${subject} is as fast`;
  if (ratio >= 2) return `${facts}; ${subject} is ${Number(ratio.toPrecision(2))} times as fast`;
  return `${facts}; ${subject} is ${percent}% ${ratio > 1 ? 'faster' : 'slower'}`;
}
