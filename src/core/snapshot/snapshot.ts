import { clamp } from '../clamp.ts';
import type { Job, Rank } from '../jobs/job.ts';
import type { JsonCount } from '../log/count.ts';
import type { Place } from '../log/ranks-schema.ts';
import type { RunError } from '../log/schema.ts';
import type { Cause } from '../verdict/standstill.ts';
import type { RunState } from '../verdict/state.ts';
import type { Wait, Work } from '../waits/model.ts';
import type { Activity } from './activity.ts';
import type { StuckBlocks } from './blocks.ts';
import { countOf, type Progress } from './progress.ts';
import type { Ranks } from './ranks.ts';
import type { Memory } from './usage.ts';

/** A run at one moment, as the window and `--json` get it. Unknown is null. */
export interface Snapshot {
  id: string;
  name: string;
  state: RunState;
  backend: string | null;
  device: string | null;
  deviceUuid: string | null;
  host: string | null;
  pid: number | null;
  startedAt: string | null;
  unit: string | null;
  phase: string | null;
  done: JsonCount | null;
  total: JsonCount | null;
  percent: number | null;
  elapsedSeconds: number | null;
  /** Units a second: lately while the run is live, overall once it has ended. */
  rate: number | null;
  etaSeconds: number | null;
  etaLowSeconds: number | null;
  etaHighSeconds: number | null;
  /** The age of the count's last change, while the run has not ended. */
  stillSeconds: number | null;
  /** Why it is stalled. */
  stall: Stillness | null;
  /** Why it is still, short of a stall. */
  quiet: Stillness | null;
  /** Where it was, if it was killed, was cancelled, failed with no traceback or is lost. */
  lastSeen: LastSeen | null;
  /** In a stall, and after a Force stop in one, if the run keeps a block map. */
  stuckBlocks: StuckBlocks | null;
  error: (RunError & { hint: string | null }) | null;
  /** Of the Python exception that it failed with. */
  traceback: string | null;
  /** The latest of each. */
  values: Record<string, Value>;
  /** In words, each value that has been NaN or infinite. */
  brokenValues: string[];
  /** For a run whose progress is a value that falls to a target. */
  convergence: Convergence | null;
  /** Under `exec`: the program's own count, which gives the percentage and the time left. */
  progress: Progress | null;
  results: Record<string, number | string | null>;
  notes: string[];
  skippedLines: number;
  /** What could not be read in its log, by line: the first few, and the latest. */
  warnings: string[];
  /** Whether this machine can kill the run's process. */
  canForceStop: boolean;
  /** Its log is a copy, which nothing writes to. With no end line it reads as lost. */
  isCopy: boolean;
  /** The id of the command's run that this one began under. */
  parent: string | null;
  /** Under `exec`: as a shell would take it, where it ran, and the width of its terminal. */
  command: { line: string | null; folder: string; columns: number | null } | null;
  /** For a command under `exec`. */
  activity: Activity | null;
  /** Under `exec`: its GPU memory, on the card where it has the least room. */
  memory: Memory | null;
  /** The host or the further folder that it is watched in. Null in the monitor's own. */
  place: string | null;
  job: Job | null;
  rank: Rank | null;
  /** A nested loop has the id of the outermost. Where ranks are folded, a rank has that of its row. */
  foldedInto: string | null;
  /** For the row of a job, and for a command that has several ranks inside it. */
  ranks: Ranks | null;
}

export type Value = number | 'NaN' | 'Infinity' | '-Infinity';

export interface Convergence {
  name: string;
  target: number;
  /** Null until there is evidence. */
  trend: 'falling' | 'levelled' | 'diverging' | 'reached' | null;
}

export interface Stillness {
  /** In a stall: nothing is left that could let the job go on. */
  certain: boolean;
  /** For how long every part has only waited, and not for the outside. Null if one may be working. */
  waitingSeconds: number | null;
  /** The age of the oldest running kernel, if only a look inside could tell whether it works. */
  kernelSeconds: number | null;
  cause: Cause | null;
  seconds: number;
  /** Under `exec`: the kernel in flight, the ones that it may be, or a graph's. */
  kernels: string[];
  /** The id of the run that holds a command up. */
  run: string | null;
  /** The user's own limit. */
  limitSeconds: number | null;
  /** What the thread at the end of the job's waits does or waits for. */
  doing: Work | Wait | null;
  /** The user's own line that is nearest to that end, or the one at which it crashed. */
  place: Place | null;
  /** The exception that ended the main thread of a process which is still there. */
  diedOf: string | null;
  /** It waits for the outside, or does work that no count measures. That is no sign of trouble. */
  isExplained: boolean;
  /** The cause in words. */
  summary: string | null;
}

export interface LastSeen extends Pick<Stillness, 'doing' | 'place' | 'summary'> {
  elapsedSeconds: number;
  /** If it was force-stopped in a stall: how long that had lasted. */
  stallSeconds: number | null;
}

export const FOLDED_PREFIX = 'job-';

/** A row that stands for several logs. A command with ranks inside it has a log of its own. */
export const isJobRow = ({ ranks, activity }: Snapshot): boolean => !!ranks && !activity;

/** How much of the bar to fill, from 0 to 1. */
export function fractionOf(run: Snapshot): number | null {
  const [{ percent }, { done, total }] = [run, countOf(run)];
  if (percent === null) return null;
  if (percent === 100) return 1;
  // The percentage also knows the fractions that were rounded off the counts.
  const share = Number(done) / Number(total) || 0;
  return clamp(share, percent / 100, (percent + 1) / 100);
}

export function newestFirst(a: Snapshot, b: Snapshot): number {
  const [first, second] = [a.startedAt ?? '', b.startedAt ?? ''];
  if (first === second) return a.id < b.id ? -1 : 1;
  return first < second ? 1 : -1;
}

/** Two places may each have a log of the same name. */
export const idIn = (place: string | null, stem: string): string =>
  place === null ? stem : `${stem}@${place}`;
