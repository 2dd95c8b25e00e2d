import { execFile } from 'node:child_process';
import { clamp } from '../../core/clamp.ts';
import { CARD_QUERY, parseSensors } from '../../core/gpu/nvidia-smi.ts';
import type { Sensors } from '../../core/gpu/sensors.ts';
import {
  LEAST_SENSOR_SECONDS,
  MOST_SENSOR_SECONDS,
  SENSOR_READINGS_AN_AGE,
} from '../../core/log/protocol.ts';
import type { NewLine } from '../../core/log/schema.ts';
import type { ActivityLine } from '../../core/log/activity-schema.ts';

/** Longer than the SDKs' gap, since each reading starts a program. */
const LEAST_GAP_SECONDS = 15;
const ANSWER_WAIT_MS = 10_000;
/** A busy card is nearly always at some limit. That matters only below this share of its top clock. */
const SLOWED_SHARE = 0.9;

const clockShareOf = ({ clockMhz, maxClockMhz }: Sensors): number =>
  Math.round((100 * (clockMhz ?? NaN)) / (maxClockMhz ?? NaN)) / 100;

/** Reads the sensors of a command's GPUs with nvidia-smi. Of several, the slowest is logged. */
export class SensorPoller {
  throttle: ActivityLine['throttle'] = null;
  /** Readings that are not logged yet. The recorder empties the list. */
  readonly lines: NewLine[] = [];
  #dueAt = /^(0|false|no|off)$/i.test(process.env.WARPWATCH_SENSORS?.trim() ?? '')
    ? Infinity
    : LEAST_SENSOR_SECONDS;
  readonly #ended = new AbortController();

  pollIfDue(t: number, uuids: string[]): void {
    if (t < this.#dueAt || uuids.length === 0) return;
    this.#dueAt = Infinity; // or a driver that hangs would pile up nvidia-smi processes
    const options = { timeout: ANSWER_WAIT_MS, signal: this.#ended.signal };
    // Only the command's GPUs, since one that is off the bus can fail the whole query.
    execFile('nvidia-smi', ['-i', uuids.join(), ...CARD_QUERY], options, (_, text) => {
      const cards = parseSensors(text).filter(({ uuid }) => uuids.includes(uuid ?? ''));
      const [card] = cards.sort((a, b) => clockShareOf(a) - clockShareOf(b) || 0);
      this.#dueAt = t + clamp(t / SENSOR_READINGS_AN_AGE, LEAST_GAP_SECONDS, MOST_SENSOR_SECONDS);
      this.throttle = null;
      if (!card) return;
      const { utilisationPercent, celsius, watts, clockMhz, throttledBy } = card;
      this.lines.push({
        type: 'sensors',
        t,
        utilisationPercent,
        celsius,
        watts,
        clockMhz,
        throttledBy,
      });
      const share = clockShareOf(card);
      if (throttledBy?.length && share < SLOWED_SHARE)
        this.throttle = { by: throttledBy.join(' and '), share };
    });
  }

  close(): void {
    this.#ended.abort();
  }
}
