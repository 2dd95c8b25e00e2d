import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { silentCard, throttlesOf, type Sensors } from '../core/gpu/sensors.ts';
import {
  IDENTITY_QUESTION,
  parseIdentities,
  UNIDENTIFIED,
  type Identity,
} from '../core/gpu/users.ts';
import type { Addon } from './addon.ts';

type Raw = Omit<Sensors, 'throttledBy' | 'users' | 'problem'> & {
  throttleMask: number | null;
  users?: { pid: number; memoryBytes?: number }[];
};

const IDENTITY_MS = 2000;
/** With no job on any card there is little to see, and a reading is most of what an idle app costs. */
const UNUSED_SLOWDOWN = 4;

/** Each is asked about once, for as long as it stays on a card. */
let identities = new Map<number, Identity>();

function identify(pids: number[]): void {
  const fresh = pids.filter((pid) => !identities.has(pid));
  const script = `pids='${fresh.join(' ')}'\n${IDENTITY_QUESTION}`;
  const asked =
    fresh.length > 0 && process.platform === 'linux'
      ? spawnSync('sh', ['-c', script], { encoding: 'utf8', timeout: IDENTITY_MS })
      : null;
  const found = parseIdentities(asked?.stdout ?? '');
  identities = new Map(
    pids.map((pid) => [pid, identities.get(pid) ?? found.get(pid) ?? UNIDENTIFIED]),
  );
}

export function readSensors(addon: Addon): Sensors[] {
  const { cards, silent } = JSON.parse(addon.readSensors()) as { cards: Raw[]; silent: number[] };
  identify(cards.flatMap(({ users = [] }) => users.map(({ pid }) => pid)));
  return cards.map(({ throttleMask, users, ...card }, index) =>
    silent.includes(index)
      ? { ...silentCard(String(index)), uuid: card.uuid ?? null }
      : {
          ...card,
          problem: null,
          throttledBy: throttlesOf(throttleMask),
          users:
            users?.map(({ pid, memoryBytes = null }) => ({
              pid,
              memoryBytes,
              ...(identities.get(pid) ?? UNIDENTIFIED),
            })) ?? null,
        },
  );
}

/** Reports until the process is killed, or at once returns none where NVML has no cards. */
export async function followSensors(
  addon: Addon,
  everyMs: number,
  report: (cards: Sensors[]) => void,
): Promise<Sensors[]> {
  for (let cards; (cards = readSensors(addon)).length > 0;) {
    report(cards);
    const areUnused = cards.every(({ users }) => users?.length === 0);
    await sleep(areUnused ? UNUSED_SLOWDOWN * everyMs : everyMs);
  }
  return [];
}
