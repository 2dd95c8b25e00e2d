/** What a monitor and its runner say to each other. Progress is not here: it goes by the log. */
import type {
  GlContext,
  GlRoute,
  Pair,
  PeerTestResult,
  Topology,
  TransferFacts,
} from '../doctor/facts.ts';
import type { CudaFacts, Machine } from '../gpu/gpus.ts';
import type { Sensors } from '../gpu/sensors.ts';
import type { Knobs, Lane, LaneName } from '../lab/lane.ts';
import type { RunError } from '../log/schema.ts';
import type { WorkloadSpec } from './workloads.ts';

export interface RunnerTasks {
  machine: { input: null; output: Machine };
  sensors: { input: { everyMs: number | null }; output: Sensors[] };
  lane: {
    input: Pick<WorkloadSpec, 'backend' | 'device'> & { lane: LaneName; knobs: Knobs; dir: string };
    output: Lane;
  };
  cuda: { input: null; output: CudaFacts };
  transfers: { input: { device: number; sizes: number[] }; output: TransferFacts };
  topology: { input: null; output: Topology };
  peerTest: { input: Pair; output: PeerTestResult };
  graphics: { input: { route: GlRoute; device: number | null }; output: GlContext };
  workload: { input: WorkloadSpec & { id: string; dir: string }; output: null };
}

export type TaskName = keyof RunnerTasks;

/** The runner's one argument, as JSON. */
export type RunnerRequest<T extends TaskName = TaskName> = {
  [K in T]: { task: K; input: RunnerTasks[K]['input']; parentPid: number };
}[T];

/** What a task that takes a while has so far. */
export type RunnerUpdate<T extends TaskName = TaskName> = { update: RunnerTasks[T]['output'] };

/** The runner's last message. */
export type RunnerReply<T extends TaskName = TaskName> =
  { output: RunnerTasks[T]['output'] } | { error: RunError };
