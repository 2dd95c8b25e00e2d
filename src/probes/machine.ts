import type { Machine } from '../core/gpu/gpus.ts';
import { askRunner, type Spawn } from '../system/runner-process.ts';

/** Asks for this machine's processors until it has had an answer, and then keeps to that. */
export function machineProbe(spawn: Spawn): () => Promise<Machine> {
  let answer: Promise<Machine> | null = null;
  return () =>
    (answer ??= askRunner(spawn, 'machine', null).catch((error: unknown) => {
      answer = null;
      throw error;
    }));
}
