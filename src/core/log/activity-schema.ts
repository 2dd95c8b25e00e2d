/** The lines that only a command's log has. */
import * as z from 'zod';
import { grid, label, message, optional, seconds, wholeNumber } from './fields.ts';

export const STALL_CAUSES = ['kernel', 'host', 'peers', 'silent'] as const;

const names = z.array(label).max(64).default([]).catch([]);

export const kernelRow = z.object({
  name: label,
  /** A graph's kernels. */
  holds: names,
  launches: wholeNumber,
  seconds,
  /** Only some launches were timed. */
  estimated: z.boolean().catch(true),
});

export const failedCall = z.object({
  /** "kernel" for a fault in a running one. */
  call: label,
  /** The kernel that was launched, or the name that was looked up. */
  subject: optional(label),
  code: z.int(),
  name: optional(label),
  count: wholeNumber,
  launchedSince: z.boolean().catch(false),
});

/** The head of a stream: one launch, or a few short ones that cannot be told apart. */
export const launchInFlight = z.object({
  name: label,
  grid: optional(grid),
  holds: names,
  /** If they are of different kernels. */
  oneOf: names,
  isCopy: z.boolean().default(false).catch(false),
  /** It has not begun: its stream waits for an event of another stream. */
  waitsForStream: z.boolean().default(false).catch(false),
  /** It is NCCL's, or is a graph that holds one of NCCL's. */
  isCollective: z.boolean().default(false).catch(false),
  /** How often it has ended before with a grid of this size, and what it took. */
  times: optional(wholeNumber),
  usualSeconds: optional(seconds),
  longestSeconds: optional(seconds),
  /** A word for why it has no run of its own. */
  why: optional(label),
});

const runningKernel = launchInFlight.extend({
  since: seconds,
  run: optional(label),
  /** In a command of several ranks, the one whose launch it is. */
  rank: optional(wholeNumber),
  /** An SDK's run has counted since it began, and is its judge. */
  ticks: z.boolean().default(false).catch(false),
});

const stalledRun = z.object({
  id: label,
  name: label,
  since: seconds,
  cause: optional(z.enum(STALL_CAUSES)),
  // As in that run's own stall.
  certain: z.boolean().nullish().catch(null),
  limitSeconds: seconds.nullish().catch(null),
});

export const activityLine = z.object({
  t: seconds,
  verdict: z.enum(['no-cuda', 'no-gpu', 'idle', 'worked', 'unknown']).catch('unknown'),
  /** Why some or all of the work could not be seen. */
  unseen: optional(message),
  /** A process ended without its last report. */
  cutShort: z.boolean().catch(false),
  /** The machine has no NVIDIA driver, so a program that tried CUDA got nowhere. */
  noDriver: z.boolean().catch(false),
  offload: optional(z.enum(['openmp', 'openacc'])),
  launched: wholeNumber,
  busySeconds: seconds,
  copiedBytes: wholeNumber,
  latest: optional(label),
  running: z.array(runningKernel).max(64).catch([]),
  /** How many streams have work. `running` leaves out what has only just begun. */
  inFlight: optional(wholeNumber),
  copySeconds: optional(seconds),
  /** The time in collectives, which is no part of `busySeconds`. It is added up over all processes, and divided by their number. */
  collectiveSeconds: optional(seconds),
  /** `busy` and `idle` are from writers that log no `parts` lines. */
  host: optional(z.enum(['busy', 'idle', 'suspended'])),
  hostSince: optional(seconds),
  /** The CUDA call that one of them has been in for a while. */
  waitsIn: optional(label),
  /** It has live runs of an SDK, which judge the host and the user's limit in its place. */
  hasRuns: z.boolean().default(false).catch(false),
  stalledRun: optional(stalledRun),
  /** What holds the GPU's clock down, and to what share of its most. */
  throttle: optional(z.object({ by: label, share: z.number() })),
});

export const kernelsLine = z.object({
  kernels: z.array(kernelRow).max(256),
  failures: z.array(failedCall).max(256).catch([]),
});

export type KernelRow = z.output<typeof kernelRow>;
export type FailedCall = z.output<typeof failedCall>;
export type ActivityLine = z.output<typeof activityLine>;
export type KernelsLine = z.output<typeof kernelsLine>;
export type RunningLaunch = ActivityLine['running'][number];

/** The unit of a command whose count is read from its output. */
export const OWN_COUNT_UNIT = 'steps';

/** Only a command has an activity. Its launches are no count of its work, but its program's bar is. */
export const countsLaunches = (activity: object | null, unit: string | null): boolean =>
  !!activity && unit !== OWN_COUNT_UNIT;
