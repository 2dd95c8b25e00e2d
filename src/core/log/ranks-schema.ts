/** The lines that say what each rank of a command does. src/core/ranks decides what they mean. */
import * as z from 'zod';
import { label, message, optional, seconds, text, wholeNumber } from './fields.ts';
import { WAITS, WORK } from './parts-schema.ts';

export const CALL_KINDS = [
  'all-reduce',
  'reduce-scatter',
  'reduce',
  'all-gather',
  'all-to-all',
  'broadcast',
  'gather',
  'scatter',
  'send',
  'receive',
  'join',
  'split',
] as const;

const flag = z.boolean().default(false).catch(false);
const list = <T extends z.ZodType>(item: T) => z.array(item).default([]).catch([]);

const place = z.object({ file: text(1000), line: optional(wholeNumber), function: label });

/** Of calls that NCCL matches in order: how many were made, have been reached by the GPU, and ended. */
const counts = z.tuple([wholeNumber, wholeNumber, wholeNumber]).default([0, 0, 0]);

const call = z.object({
  /** `join` and `split` make a communicator. */
  kind: z.enum(CALL_KINDS),
  /** From 1. Joins, splits, collectives, and the sends and receives of each peer are numbered apart. */
  number: wholeNumber,
  count: wholeNumber.default(0),
  type: optional(label),
  /** Null for one of the program's own. */
  reduction: optional(label),
  /** These two are ranks of the communicator. */
  root: optional(wholeNumber),
  peer: optional(wholeNumber),
  /** The user's line of Python that made it. */
  place: optional(place),
  /** NCCL has not launched it. It may be connecting to the other ranks. */
  isOnHost: flag,
  /** A CUDA graph replays it, among other kernels. */
  isInGraph: flag,
});

export const communicator = z.object({
  /** The same on all its ranks. */
  id: label,
  rank: wholeNumber,
  size: wholeNumber,
  joins: counts,
  splits: counts,
  collectives: counts,
  /** For ranges of peers. One that is left out has had no call. Null if there are too many ranges. */
  peers: optional(
    z.array(z.object({ from: wholeNumber, to: wholeNumber, sends: counts, receives: counts })),
  ),
  /** The latest that have completed, and then the first that have not. */
  calls: list(call),
});

/** Where one rank's own waits end, as src/core/waits has found from all its threads and workers. */
const standing = z.object({
  doing: optional(z.enum([...WORK, ...WAITS])),
  place: optional(place),
  /** That end is in a process which the rank has started. */
  isInWorker: flag,
  /** Since when it has been at one instruction, and whether that is for long. */
  since: optional(seconds),
  isParked: flag,
  isUsual: optional(z.boolean()),
  /** It is in a call that only the GPU or other ranks can end. */
  isBound: flag,
  /** Some part of the rank works, on the path of its waits or beside it. */
  anyWorks: flag,
  /** Another thread runs the user's code, and might yet make a call. */
  hasHelpers: flag,
});

export const rankFacts = z.object({
  index: wholeNumber,
  pid: optional(wholeNumber),
  device: optional(z.object({ name: label, uuid: optional(label) })),
  standing: optional(standing),
  /** When its NCCL calls last changed. Null while they go on, and then their counts are not given. */
  callsSince: optional(seconds),
  communicators: list(communicator),
  /** The longest running of its kernels that are not NCCL's. */
  kernel: optional(z.object({ name: label, since: seconds, isOverdue: flag })),
  /** The other fields then say what it last did. */
  end: optional(
    z.object({
      t: seconds,
      exitCode: optional(wholeNumber),
      /** In one line. */
      exception: optional(message),
      place: optional(place),
      /** It vanished before the others, in a command that then failed. */
      wasKilled: flag,
      /** Its main thread has failed, and its process is still there. */
      isAlive: flag,
    }),
  ),
});

export const ranksLine = z.object({
  t: seconds,
  /** Of the whole job, also those on other machines. */
  count: wholeNumber,
  /** Where each machine has a launcher of its own: this one's number, as a rank's is given. */
  node: optional(z.object({ index: wholeNumber, count: wholeNumber, launch: label })),
  ranks: list(rankFacts),
});

/** The times of some of the calls that recur at one point of each step. */
export const timedPattern = z.object({
  id: label,
  callsASecond: seconds,
  numbers: list(wholeNumber),
  microseconds: list(wholeNumber),
});

const rankArrivals = z.object({
  index: wholeNumber,
  /** The share of its time in all its recurring collectives. */
  waitShare: seconds,
  patterns: list(timedPattern.extend({ communicator: label, size: wholeNumber })),
  /** Where its main thread has lately been most. */
  places: list(z.object({ place, share: seconds })),
});

export const arrivalsLine = z.object({ t: seconds, ranks: list(rankArrivals) });

export type Place = z.output<typeof place>;
export type Counts = z.output<typeof counts>;
export type Call = z.output<typeof call>;
export type Communicator = z.output<typeof communicator>;
export type Standing = z.output<typeof standing>;
export type RankFacts = z.output<typeof rankFacts>;
export type RanksLine = z.output<typeof ranksLine>;
export type RankArrivals = z.output<typeof rankArrivals>;
export type ArrivalsLine = z.output<typeof arrivalsLine>;
