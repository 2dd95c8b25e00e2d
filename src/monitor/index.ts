/** The package's API. bin/api.js lists the same values. */
export type { Activity } from '../core/exec/activity.ts';
export type { Detail } from '../core/history.ts';
export type { HostSpec, HostStatus } from '../core/hosts.ts';
export type { Job, Rank } from '../core/job.ts';
export type { Problem, RunsUpdate } from '../core/runs-update.ts';
export type { Sensors } from '../core/sensors.ts';
export { hasEnded, isLive, type RunState, type Snapshot } from '../core/snapshot.ts';
export type { WorkloadSpec } from '../core/workloads.ts';
export { Monitor, type MonitorOptions } from './monitor.ts';
export { replayLog } from './replay.ts';
export { UserError } from './user-error.ts';
