import { setTimeout as sleep } from 'node:timers/promises';
import type { SelfTest } from '../core/doctor/facts.ts';
import { isLive } from '../core/verdict/state.ts';
import { PROBE_TIMEOUT_MS, TIMED_OUT, type Spawn } from '../system/runner-process.ts';
import { withTemporaryDir } from '../system/temporary-dir.ts';
import { Monitor } from './monitor.ts';

/** Runs `counter` down the whole path of any run, on a GPU or else on the CPU, and watches it. */
export const selfTest = (spawn: Spawn, device: number | null): Promise<SelfTest> =>
  withTemporaryDir((dir) => watchCounter(dir, spawn, device));

async function watchCounter(dir: string, spawn: Spawn, device: number | null): Promise<SelfTest> {
  const monitor = new Monitor({ dir, spawn });
  const counts = new Set<unknown>();
  try {
    const id = await monitor.launch({
      workload: 'counter',
      backend: device === null ? 'cpu' : 'cuda',
      device,
      seconds: 0.6,
    });
    await monitor.follow();
    for (const began = performance.now(); ; await sleep(10)) {
      const { state, backend, done, error } = monitor.snapshot(id);
      const late = performance.now() - began > PROBE_TIMEOUT_MS;
      if (late || !isLive(state))
        return { backend, device, updates: counts.size, error: late ? TIMED_OUT : error };
      if (done) counts.add(done);
    }
  } finally {
    await monitor.close();
  }
}
