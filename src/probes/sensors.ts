import type { Sensors } from '../core/gpu/sensors.ts';
import { askRunner, startRunner, type Spawn } from '../system/runner-process.ts';

const EVERY_MS = 1000;
/** NVML hangs when a card falls off the bus. Its last figures are not shown as present ones. */
const STALE_MS = 8000;

export const readSensors = (spawn: Spawn): Promise<Sensors[]> =>
  askRunner(spawn, 'sensors', { everyMs: null });

/** Gives every card's figures from a child, each second while one is in use. Returns what stops it. */
export function followSensors(spawn: Spawn, listener: (cards: Sensors[]) => void): () => void {
  let stopped = false;
  const withdraw = (): void => void (stopped || listener([]));
  const stale = setTimeout(withdraw, STALE_MS).unref();
  const runner = startRunner(spawn, 'sensors', { everyMs: EVERY_MS }, (cards) => {
    stale.refresh();
    if (!stopped) listener(cards);
  });
  void runner.reply.then(withdraw);
  return () => {
    stopped = true;
    runner.kill();
  };
}
