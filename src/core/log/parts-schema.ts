/**
 * The lines that say what a job's processes and threads are doing. They hold facts only, and each
 * line is whole: src/core/waits decides what they mean. Times are on the log's clock.
 */
import * as z from 'zod';
import { label, message, optional, seconds, text, wholeNumber } from './fields.ts';
import { MAX_PART_FRAMES, MAX_PART_PROCESSES, MAX_PART_THREADS } from './protocol.ts';

/** The kinds of system call that a thread can sleep in. `disk` is Linux's uninterruptible sleep. */
export const SLEEPS = [
  'timer',
  'lock',
  'child',
  'read',
  'write',
  'poll',
  'accept',
  'connect',
  'signal',
  'file-lock',
  'disk',
  'other',
] as const;

/** What src/core/waits can find a thread doing. */
export const WORK = ['computing', 'transferring', 'compiling', 'saving', 'downloading'] as const;
/** What only the outside can end. */
export const OUTSIDE_WAITS = ['request', 'input', 'reader', 'timer'] as const;
export const WAITS = [
  ...OUTSIDE_WAITS,
  'gpu',
  'ranks',
  'thread',
  'child',
  'worker',
  'lock',
  'pipe',
  'connection',
  'file-lock',
  'disk',
  'polling',
  'stopped',
  /** It sleeps, and nothing tells for what. */
  'something',
] as const;

/** As a `cudaCall`: the thread is in one of these libraries, which spin while they wait for other ranks. */
export const [IN_NCCL, IN_MPI] = ['NCCL', 'MPI'];

const flag = z.boolean().default(false).catch(false);
const id = z.int().positive();
const list = <T extends z.ZodType>(item: T, most: number) =>
  z.array(item).max(most).default([]).catch([]);

export const pythonFrame = z.object({
  file: text(1000),
  line: optional(wholeNumber),
  function: label,
  /** It is the user's code: neither Python's, nor an installed library's, nor ours. */
  isOwn: flag,
});

export const threadFacts = z.object({
  /** Linux's thread id. The main thread's is the process's. */
  id,
  name: optional(label),
  /** It moved the job's count last. */
  counts: flag,
  /** Python does not wait for it at exit. */
  isDaemon: flag,
  /** When it was last seen to use more than BUSY_CPU_SHARE of a core. Null if it never was. */
  busyAt: optional(seconds),
  /** When it was last seen to have woken. A thread that polls wakes often, and is never busy. */
  wokeAt: optional(seconds),
  /** What it sleeps in. Null while it runs, and where Linux does not say. */
  sleepsIn: optional(z.enum(SLEEPS)),
  /** Whether that call has a time-out, if it is a `lock` or a `poll`. */
  isTimed: optional(z.boolean()),
  /**
   * What the descriptors of that call are: `terminal`, `listener` (TCP), `local-listener`, `socket`,
   * `local-socket`, `file`, `other`, or `pipe:<inode>`.
   */
  on: list(label, 8),
  /** The other end of its socket, or the file that it waits to lock or read. */
  peer: optional(label),
  /** The thread that it joins, or the one child that it waits for. */
  waitsFor: optional(id),
  /** The CUDA call, the SDK's own wait, IN_NCCL or IN_MPI, that it has been in for a while. That may spin. */
  cudaCall: optional(label),
  /** Innermost first. A long stack keeps its innermost frames and the user's own. */
  frames: list(pythonFrame, MAX_PART_FRAMES),
  /** Since when every sample has found it at one instruction of one call. */
  hereSince: optional(seconds),
  /**
   * The share of its recent samples that lie on paths which it also took while the count moved
   * steadily. Null if too few samples are known from then.
   */
  usualShare: optional(z.number().min(0).max(1)),
});

export const processFacts = z.object({
  pid: id,
  parent: optional(wholeNumber),
  /** The program's name, with no arguments. */
  name: label,
  /** When it was first seen. Nothing is known of it from before. */
  seenSince: seconds,
  /** How many more processes are like this one, and are left out. */
  alike: wholeNumber.default(0).catch(0),
  /** Of all its threads together, also those that are left out. */
  busyAt: optional(seconds),
  /** When it last read or wrote more than BUSY_BYTES_A_SECOND. */
  transferredAt: optional(seconds),
  /** When children that have since ended were last seen to have been busy. */
  childrenBusyAt: optional(seconds),
  /** Its rank and those of the `alike`, and how many its launcher started. Only `exec` reads this. */
  ranks: optional(z.object({ indexes: z.array(wholeNumber), count: wholeNumber })),
  /** It has an NCCL call that has long not ended. Only `exec` knows this. */
  isInNccl: flag,
  /** It has a TCP socket that listens. */
  listens: flag,
  isStopped: flag,
  /** It has a handler for SIGALRM in particular, and so may have set a time-out on any wait. */
  catchesAlarm: flag,
  /** It ignores SIGINT, as a script's background jobs do. Only `exec` reads this. */
  isBackground: flag,
  /** The ends that it holds of the pipes that a thread in this line waits on: `pipe:<inode>:r` or `:w`. */
  pipes: list(label, 16),
  /** Set while its frames are old, as a call has held Python's interpreter lock since then. */
  framesFrom: optional(seconds),
  /** The exception that ended its main thread, in one line, if other threads keep it alive. */
  diedOf: optional(message),
  /** The main thread first. Threads that have no frames and have long been idle may be left out. */
  threads: list(threadFacts, MAX_PART_THREADS),
});

export const partsLine = z.object({
  t: seconds,
  /** When any count or value of the job last moved, also one that this log does not hold. */
  movedAt: optional(seconds),
  /** When the job last printed, even into a buffer. A bar that redraws itself is no print. */
  printedAt: optional(seconds),
  /** The job's first process, and then its descendants. */
  processes: list(processFacts, MAX_PART_PROCESSES),
});

/** What a debugger found in the kernels that were running at `t`. */
export const lookLine = z.object({
  t: seconds,
  /** `waits` if a warp from every place in every kernel repeated its state, and else `works`. */
  finding: z.enum(['waits', 'works']),
});

export type PythonFrame = z.output<typeof pythonFrame>;
export type ThreadFacts = z.output<typeof threadFacts>;
export type ProcessFacts = z.output<typeof processFacts>;
export type PartsLine = z.output<typeof partsLine>;
export type LookLine = z.output<typeof lookLine>;
