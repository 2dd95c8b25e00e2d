import { availableParallelism, cpus } from 'node:os';
import { driverModeOf } from '../core/gpu/driver-mode.ts';
import { chooseGpu, obstacleOfGpu, type Machine } from '../core/gpu/gpus.ts';
import { cudaFacts, type Addon } from './addon.ts';

export const cpuName = (): string => cpus()[0]?.model.trim() ?? 'CPU';

export function describeMachine(addon: Addon): Machine {
  const facts = cudaFacts(addon);
  const choice = chooseGpu(facts, null);
  return {
    gpus: facts.devices.map((gpu) => ({
      ...gpu,
      obstacle: obstacleOfGpu(facts, gpu),
      mode: driverModeOf(facts, gpu),
    })),
    hardwareScheduling: facts.hardwareScheduling,
    obstacle: 'cause' in choice ? choice : null,
    cpu: { name: cpuName(), threads: availableParallelism() },
  };
}
