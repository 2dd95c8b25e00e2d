/** Foresees a run's pauses: they are taken to come after equal amounts of work, as epochs do. */
import type { Pause, Pauses } from './pauses.ts';

/** Seconds still to be spent in pauses. */
export interface PausesAhead {
  likely: number;
  least: number;
  most: number;
}

/** A pause that has outlasted what was expected is given this much more, as a share of its age. */
const OVERSTAY = 0.25;
/** The longest pause counts for at most this many times the next: beyond that it is an incident. */
const INCIDENT = 3;
/** The count at a pause is only known to within a few steps. */
const SLACK_IN_CYCLES = 0.15;
/** The chance that a run ends without the pause that its last cycle would have had. */
const NO_LAST_PAUSE = 0.25;
/** Among more cycles than this, a total that looks like a multiple is so by chance. */
const MOST_CYCLES_TO_MATCH = 25;
const RESUMED_SHARE = 0.3;

/** `pausedFor` is the age of the pause that the run is in, or 0. */
export function pausesAhead(
  pauses: Pauses,
  done: number,
  total: number,
  pausedFor: number,
): PausesAhead {
  const seen = [...pauses.kept];
  const usual = usualSeconds(seen);
  const rest = pausedFor && Math.max(usual - pausedFor, OVERSTAY * pausedFor);
  if (pausedFor && !pauses.isPartOfLast(done)) seen.push({ done, seconds: pausedFor + rest });
  const latest = seen.at(-1);
  if (!latest) return { likely: 0, least: 0, most: 0 };

  const seconds = usualSeconds(seen);
  const first = seen[0]?.done ?? 0;
  // A resumed run has not seen the pauses before its first count.
  const isResumed = pauses.origin === 0 && pauses.firstCount > RESUMED_SHARE * first;
  const cycle =
    isResumed && seen.length > 1
      ? (latest.done - first) / (seen.length - 1)
      : (latest.done - (isResumed ? pauses.firstCount : pauses.origin)) / seen.length;
  if (!(cycle > 0)) return { likely: rest, least: 0, most: 2 * rest };
  const cycles = (total - latest.done) / cycle;
  const endsOnACycle = Math.abs(cycles - Math.round(cycles)) < SLACK_IN_CYCLES;
  // A run that began with such a pause has it before each cycle's work, and so none at its end.
  const leads = pauses.startUpSeconds > seconds && pauses.startUpSeconds < INCIDENT * seconds;
  const count = endsOnACycle
    ? Math.max(0, Math.round(cycles) - (leads ? 1 : NO_LAST_PAUSE))
    : Math.floor(cycles);

  // One pause may be an incident, unless the total is a multiple of its count. Belief fades once
  // the next pause has failed to come.
  const isRegular = seen.length > 1 || (endsOnACycle && cycles < MOST_CYCLES_TO_MATCH);
  const lateness = Math.max(1, (done - latest.done) / cycle - SLACK_IN_CYCLES);
  const belief = (isRegular ? 1 : 0.5) / lateness ** (seen.length > 1 ? 1 : 3);
  const coming = Math.min(count, Math.ceil((total - done) / cycle) + 1) * seconds * belief;
  const longest = Math.max(...seen.map((pause) => pause.seconds));
  const doubt = 0.15 + 0.6 / seen.length + Math.min(1, longest / seconds - 1);
  return {
    likely: rest + coming,
    least: Math.max(0, coming - seconds) / (1 + 2 * doubt),
    most: rest + coming * (1 + doubt) + seconds * doubt * belief,
  };
}

function usualSeconds(pauses: Pause[]): number {
  let [sum, longest, next] = [0, 0, 0];
  for (const { seconds } of pauses) {
    sum += seconds;
    next = Math.max(next, Math.min(longest, seconds));
    longest = Math.max(longest, seconds);
  }
  const excess = pauses.length > 2 ? Math.max(0, longest - INCIDENT * next) : 0;
  return sum && (sum - excess) / pauses.length;
}
