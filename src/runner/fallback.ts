import type { WorkloadSpec } from '../core/contracts/workloads.ts';
import type { Obstacle } from '../core/gpu/gpus.ts';

/** Only `auto` with no GPU named may take the CPU instead. */
export const mayFallBack = ({
  backend,
  device,
}: Pick<WorkloadSpec, 'backend' | 'device'>): boolean => backend === 'auto' && device === null;

export const noUsableGpu = ({ cause, fix }: Obstacle): Error =>
  Object.assign(new Error(`${cause} ${fix}`), { name: 'NoUsableGpu' });
