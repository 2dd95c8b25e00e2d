/** What a command has done with the GPU, as a snapshot gives it. */
import type { ActivityLine, FailedCall, KernelRow } from '../log/activity-schema.ts';
import type { Grid } from './blocks.ts';

export interface RunningKernel {
  name: string;
  grid: Grid | null;
  ageSeconds: number;
  /** The id of the run that counts its blocks, or else why there is none. */
  run: string | null;
  whyNoBar: string | null;
}

export interface Failure extends Omit<FailedCall, 'launchedSince'> {
  /** `last` is the last to fail before the program did; `open` has no sequel yet. */
  status: 'recovered' | 'fatal' | 'last' | 'open';
  advice: string | null;
}

export interface Activity {
  verdict: ActivityLine['verdict'];
  summary: string;
  hint: string | null;
  /** Whether the figures leave nothing out. If not, they are lower bounds. */
  complete: boolean;
  launched: number | null;
  busySeconds: number | null;
  /** From 0 to 1: the share of the time in which a kernel ran. */
  busyShare: number | null;
  copiedBytes: number | null;
  latest: string | null;
  /** Those that have run long enough to be read. */
  running: RunningKernel[];
  kernels: KernelRow[];
  failures: Failure[];
}
