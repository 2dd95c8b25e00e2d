/** Finds where a count's start-up ends: its first steps load data, pick kernels and compile. */

export interface Change {
  t: number;
  done: number;
}

/** Only this many of a count's first steps can be its start-up. */
export const MOST_SLOW_STEPS = 6;
const SHORTEST_SLOW_SECONDS = 0.3;
const [SLOWER, LONGER_THAN_ALL] = [2.5, 3];

/** The index of the first change from which on the pace is that of the work. */
export function endOfStartUp(changes: Change[]): number {
  const last = changes.at(-1);
  const index = changes.slice(0, -1).findLastIndex((change, at) => {
    const before = changes[at - 1];
    if (!before || !last || at > MOST_SLOW_STEPS) return false;
    const [seconds, gain] = [change.t - before.t, change.done - before.done];
    const laterPace = (last.t - change.t) / (last.done - change.done);
    // A wait that follows much work is a pause, and may come again.
    const work = Math.max(gain * SLOWER, (before.done - (changes[0]?.done ?? 0)) * LONGER_THAN_ALL);
    return seconds > Math.max(SHORTEST_SLOW_SECONDS, work * laterPace);
  });
  return Math.max(0, index);
}

const FASTER_IF_RESUMED = 10;

/** A first change that dwarfs the rest is the work of an earlier run, which this one has resumed. */
export function overallRate(
  gained: number,
  seconds: number,
  first: { t: number; gain: number } | null,
): number {
  if (!first || first.gain < 2 || first.gain >= gained || 2 * first.t > seconds)
    return gained / seconds;
  const later = (gained - first.gain) / (seconds - first.t);
  const isResumed = first.gain > gained / 4 && first.gain > FASTER_IF_RESUMED * later * first.t;
  return isResumed ? later : gained / seconds;
}
