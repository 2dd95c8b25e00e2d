import { setTimeout as sleep } from 'node:timers/promises';
import { throttlesOf, type Sensors } from '../core/gpu/sensors.ts';
import type { Addon } from './addon.ts';

type Raw = Omit<Sensors, 'throttledBy'> & { throttleMask: number | null };

export function readSensors(addon: Addon): Sensors[] {
  const { cards } = JSON.parse(addon.readSensors()) as { cards: Raw[] };
  return cards.map(({ throttleMask, ...card }) => ({
    ...card,
    throttledBy: throttlesOf(throttleMask),
  }));
}

/** Reports until the process is killed, or at once returns none where NVML has no cards. */
export async function followSensors(
  addon: Addon,
  everyMs: number,
  report: (cards: Sensors[]) => void,
): Promise<Sensors[]> {
  for (let cards; (cards = readSensors(addon)).length > 0; await sleep(everyMs)) report(cards);
  return [];
}
