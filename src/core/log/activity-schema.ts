/** The lines that only a command's log has. */
import { z } from 'zod';
import { grid, label, message, optional, seconds, wholeNumber } from './fields.ts';

export const kernelRow = z.object({
  name: label,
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

const runningKernel = z.object({
  name: label,
  grid: optional(grid),
  since: seconds,
  /** Its own run, or else a word for why it has none. */
  run: optional(label),
  why: optional(label),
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
});

export const kernelsLine = z.object({
  kernels: z.array(kernelRow).max(256),
  failures: z.array(failedCall).max(256).catch([]),
});

export type KernelRow = z.output<typeof kernelRow>;
export type FailedCall = z.output<typeof failedCall>;
export type ActivityLine = z.output<typeof activityLine>;
export type KernelsLine = z.output<typeof kernelsLine>;
