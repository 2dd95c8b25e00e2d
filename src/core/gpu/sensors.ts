/** How a GPU is doing, from NVML. A figure that the card does not give is null. */

type Figure = number | null;

/** A process that computes on a card. */
export interface GpuUser {
  pid: number;
  memoryBytes: Figure;
  /** These are null for one that cannot be seen from here, as in another container. */
  user: string | null;
  command: string | null;
  /** Its parent, and so on up. */
  ancestors: number[];
}

export interface Sensors {
  uuid: string | null;
  name: string | null;
  utilisationPercent: Figure;
  memoryUsedBytes: Figure;
  memoryBytes: Figure;
  celsius: Figure;
  watts: Figure;
  limitWatts: Figure;
  clockMhz: Figure;
  maxClockMhz: Figure;
  throttledBy: string[] | null;
  users: GpuUser[] | null;
  /** For a card that does not answer. */
  problem: string | null;
}

/** `where` is its index or its bus address. */
export const silentCard = (where: string): Sensors => ({
  uuid: null,
  name: `GPU ${where}`,
  utilisationPercent: null,
  memoryUsedBytes: null,
  memoryBytes: null,
  celsius: null,
  watts: null,
  limitWatts: null,
  clockMhz: null,
  maxClockMhz: null,
  throttledBy: null,
  users: null,
  problem:
    'It does not answer, and may have fallen off the bus. Look for Xid messages in dmesg; the machine usually needs a restart.',
});

// NVML's nvmlClocksEventReason bits. Being idle is one too, and is no throttle.
const THROTTLES: [mask: number, reason: string][] = [
  [0x20 | 0x40, 'heat'],
  [0x4, 'the power limit'],
  [0x80, 'the power supply'],
  [0x8, 'a hardware slowdown'],
  [0x2 | 0x100, 'a clock setting'],
  [0x10, 'a slower card in its group'],
];

export function throttlesOf(mask: number | null): string[] | null {
  return mask === null
    ? null
    : THROTTLES.filter(([bits]) => mask & bits).map(([, reason]) => reason);
}

/** By UUID, never by index: CUDA_VISIBLE_DEVICES renumbers the cards, and NVML ignores it. */
export function sensorsOf(all: Sensors[], uuid: string | null): Sensors | null {
  return (uuid !== null && all.find((card) => card.uuid === uuid)) || null;
}
