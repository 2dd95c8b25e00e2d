import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import type { RunnerTasks } from '../core/contracts/runner-protocol.ts';
import { chooseGpu } from '../core/gpu/gpus.ts';
import { messageOf } from '../core/log/text.ts';
import { cudaFacts, type Addon, type WorkloadRequest } from './addon.ts';
import { mayFallBack, noUsableGpu } from './fallback.ts';
import { markOtherThreadsAsOwn } from './own-threads.ts';

type Input = RunnerTasks['workload']['input'];

/** Runs where it was asked to. Only `auto` may fall back to the CPU, and its log says why. */
export function runWorkload(addon: Addon, input: Input): void {
  process.title = `warpwatch run ${input.workload}`;
  // Node's and Electron's threads wake by themselves, so `why` would fear that one feeds the kernel.
  markOtherThreadsAsOwn();
  const runOn = (backend: WorkloadRequest['backend'], device = 0, fallbackReason = ''): void =>
    addon.runWorkload(
      { ...input, size: input.size ?? 0, backend, device, fallbackReason },
      (width, height, data) =>
        savePicture(input, Object.assign(new PNG({ width, height }), { data })),
    );
  const fallBack = (cause: string): void => runOn('cpu', 0, `This run is on the CPU. ${cause}`);

  if (input.backend === 'cpu') return runOn('cpu');
  const choice = chooseGpu(cudaFacts(addon), input.device);
  if ('cause' in choice) {
    if (mayFallBack(input)) return fallBack(choice.cause);
    throw noUsableGpu(choice);
  }
  try {
    runOn('cuda', choice.index);
  } catch (error) {
    // The addon throws only before the run has begun: the GPU is full, say, or in exclusive use.
    if (!mayFallBack(input)) throw error;
    fallBack(`The ${choice.name} could not be used: ${messageOf(error)}.`);
  }
}

function savePicture({ dir, id }: Input, picture: PNG): void {
  try {
    // One filter and the quickest packing: a cancelled run waits for this.
    const bytes = PNG.sync.write(picture, { filterType: 1, deflateLevel: 1 });
    writeFileSync(join(dir, `${id}.png`), bytes, { flag: 'wx' });
  } catch (error) {
    console.error(`warpwatch: the picture was not saved: ${messageOf(error)}`);
  }
}
