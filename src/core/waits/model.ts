/** A job's parts, what each is doing, and where their waits end. docs/stalls.md explains the model. */
import {
  OUTSIDE_WAITS,
  WORK,
  type LookLine,
  type ProcessFacts,
  type PythonFrame,
  type ThreadFacts,
  type WAITS,
} from '../log/parts-schema.ts';

export type Work = (typeof WORK)[number];
export type Wait = (typeof WAITS)[number];

export const isWork = (doing: Work | Wait | null | undefined): boolean =>
  WORK.some((work) => work === doing);

export type Status =
  | { state: 'working'; doing: Work }
  | { state: 'waiting'; doing: Wait }
  | { state: 'unknown'; doing: null };

export interface Thread {
  process: ProcessFacts;
  thread: ThreadFacts;
}

/** One thread of the job, as a `parts` line found it. */
export type Part = Thread &
  Status & {
    /** The innermost of the user's own lines. A forked worker's are those since the fork. */
    place: PythonFrame | null;
    /** When it was last seen to work. */
    workedAt: number;
  };

/** The parts from one thread to an end. */
export interface Path {
  parts: Part[];
  end: Part;
  isCircle: boolean;
}

/** What is known of the GPU at the time of a `parts` line. */
export interface Gpu {
  /** Null if none runs. `finding` is that of a look at this very launch. */
  kernel: { isCollective: boolean; finding: LookLine['finding'] | null } | null;
  /** The CUDA call that some thread is in, from a writer that cannot say which. */
  waitsIn?: string | null;
}

/** What a job's log says of it, beyond one `parts` line. */
export interface JobContext {
  /** When it began to stand still. */
  since?: number;
  /** False if it has no count, or a complete one: then the thread that counted drives nothing. */
  isCounting?: boolean;
  isRank?: boolean;
  /** The `sleepKey`s of the sleeps that were seen to be long, since a count last moved. */
  longSleeps?: string[];
  /** The latest `workedAt` of earlier lines. The part that worked then may have ended, or be idle. */
  workedAt?: number;
  /** The same for `anyWorkedAt`. */
  anyWorkedAt?: number;
}

export interface Waits {
  /** The time of the evidence. */
  t: number;
  /**
   * Of the ends together. One that works decides, then one that waits for the outside, then one
   * that is unknown, as is a kernel that nobody has looked at.
   */
  state: 'working' | 'outside' | 'waiting' | 'unknown';
  /** From the thread that drives the job to `end`. Each waits for the next. */
  chain: Part[];
  /** The end that explains most: of several, the odd one. */
  end: Part;
  /** Every end, `end` first. */
  ends: Part[];
  /** The chain's last part waits for an earlier one, and nothing else could release any of them. */
  isCircle: boolean;
  /** The exception that ended a main thread. `end` is then a thread that keeps its process alive. */
  diedOf: string | null;
  /** Whether the ends that work, or else all, were reached from the job's usual loop. Null if unknown. */
  isUsual: boolean | null;
  /** Beside a circle or a crash: some part works, or waits for something that may yet come. */
  mayGoOn: boolean;
  /** A loop of the user's sleeps between its turns. Nothing tells light work in it from polling. */
  mayWorkLightly: boolean;
  /** When a part that the job waits for last worked. */
  workedAt: number;
  /** The same for any part. One line can miss that of a thread which it catches between two calls. */
  anyWorkedAt: number;
  /** When a part that the job waits for may last have printed. */
  printedAt: number | null;
  /** Since when every part has only waited, and not for the outside. Null unless that is known. */
  waitingSince: number | null;
}

export const waitsForOutside = ({ doing }: Status): boolean =>
  OUTSIDE_WAITS.some((wait) => wait === doing);

/** A thread with fewer of its samples on its usual paths has left its loop. */
const USUAL_SHARE = 0.5;

/** Null if it has no usual loop. */
export const isInUsualLoop = ({ thread: { usualShare } }: Thread): boolean | null =>
  usualShare === null ? null : usualShare >= USUAL_SHARE;

/** It wakes by itself. */
export const isTicking = ({ doing }: Status): boolean => doing === 'timer' || doing === 'polling';

export const isMainThread = ({ process, thread }: Thread): boolean => thread.id === process.pid;

/** The user's line that is nearest to where the waits end. One in a file beats that of `python -c`. */
export function placeOf({ chain }: Waits): PythonFrame | null {
  const places = chain.flatMap(({ place }) => place ?? []);
  return places.findLast(({ file }) => !file.startsWith('<')) ?? places.at(-1) ?? null;
}
