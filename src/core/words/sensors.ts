import type { GpuUser, Sensors } from '../gpu/sensors.ts';
import { formatBytes, UNKNOWN } from './format.ts';

export function sensorFacts(card: Sensors): [label: string, value: string][] {
  const of = (value: number | null, most: number | null, unit: string): string =>
    value === null
      ? UNKNOWN
      : `${Math.round(value)}${most === null ? '' : ` / ${Math.round(most)}`}${unit}`;
  const { memoryUsedBytes: used, memoryBytes: all } = card;
  return [
    ['Busy', of(card.utilisationPercent, null, '%')],
    ['Memory', used === null ? UNKNOWN : `${formatBytes(used)} / ${formatBytes(all)}`],
    ['Heat', of(card.celsius, null, ' °C')],
    ['Power', of(card.watts, card.limitWatts, ' W')],
    ['Clock', of(card.clockMhz, card.maxClockMhz, ' MHz')],
  ];
}

export function formatThrottle({ throttledBy }: Sensors): string | null {
  return throttledBy?.length ? `Slowed by ${throttledBy.join(' and ')}` : null;
}

/** "python train.py (ada, process 812)" */
export const formatUser = ({ command, user, pid }: GpuUser): string =>
  command ? `${command} (${user ? `${user}, ` : ''}process ${pid})` : `process ${pid}`;
