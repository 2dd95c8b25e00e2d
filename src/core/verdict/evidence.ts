/** All that a verdict is made from. */
import type { ActivityLine } from '../log/activity-schema.ts';
import type { LookLine, PartsLine } from '../log/parts-schema.ts';
import type { Line } from '../log/schema.ts';
import type { RanksNow } from '../ranks/model.ts';

/** Without the time that the writer was suspended, or had declared a pause. */
export interface Clocks {
  /** Since the log's own count or a value moved. A command's launches and its bar are both its own. */
  ownStillSeconds: number;
  /** Since any count or value of the job moved. Launches are not among those. */
  countStillSeconds: number;
  /** From its own waits: a stall is longer than the first, and for a kernel than the second. */
  longWaitSeconds: number;
  kernelPatienceSeconds: number;
  /** Stillness up to this long is part of its rhythm. */
  usualWaitSeconds: number;
}

/** The latest `parts` line, and what earlier ones add to it. Times are on the log's clock. */
export interface Sightings {
  parts: PartsLine | null;
  look: LookLine | null;
  /** See `JobContext`. */
  longSleeps: string[];
  workedAt: number;
  anyWorkedAt: number;
  /** The last line at which the job waited for the outside, or worked outside its usual loop. */
  explainedAt: number;
  /** The last line at which it did anything but compute. */
  notComputingAt: number;
  /** When a part that the job waits for last printed. */
  printedAt: number;
  /** Since when its waits have ended in the same way. */
  unchangedSince: number;
}

export interface Evidence {
  t: number;
  clocks: Clocks;
  /** It has a count that has yet to reach its total. */
  isCounting: boolean;
  /** That count has moved many times. */
  isSteady: boolean;
  hasCounted: boolean;
  /** It is a rank, or holds several. */
  isRank: boolean;
  /** Those that a command's own log lists. */
  ranks: RanksNow | null;
  start: Line<'start'>;
  flight: Line<'flight'> | null;
  hold: Line<'hold'> | null;
  activity: ActivityLine | null;
  /** When a command last launched or copied anything. */
  launchedAt: number;
  /** When anything last moved. The clocks cannot tell, since they stop while a debugger has the job. */
  movedAt: number;
  sightings: Sightings;
  /** The count is unknown. */
  unseen: boolean;
  /** For a writer whose process is there: for how long it has written nothing. */
  silentSeconds: number;
  /** The reader sees that silent process use the CPU. */
  isBusy: boolean;
  isSuspended: boolean;
}

/** For how long nothing at all has moved. */
export const stillSecondsOf = ({ clocks }: Evidence): number =>
  Math.min(clocks.ownStillSeconds, clocks.countStillSeconds);
