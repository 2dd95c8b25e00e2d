import { exec } from 'node:child_process';
import { parseSensors, SENSORS_QUESTION } from '../core/gpu/nvidia-smi.ts';
import type { Surroundings } from './log-schedule.ts';

const ASK_SECONDS = 30;
const ANSWER_WAIT_MS = 10_000;
/** A busy card is nearly always at some limit. It matters only where the clock has really dropped. */
const SLOWED_SHARE = 0.9;

/** Asks nvidia-smi now and then what holds a busy GPU's clock down. */
export class ThrottleWatch {
  throttle: Surroundings['throttle'] = null;
  #askAt = 0;
  readonly #ended = new AbortController();

  look(t: number, uuids: string[]): void {
    if (t < this.#askAt) return;
    this.#askAt = Infinity; // or a driver that hangs would have them pile up
    const options = { timeout: ANSWER_WAIT_MS, signal: this.#ended.signal };
    exec(`exec ${SENSORS_QUESTION}`, options, (_, text) => {
      const slowed = parseSensors(text).flatMap(({ uuid, clockMhz, maxClockMhz, throttledBy }) => {
        const share = Math.round((100 * (clockMhz ?? NaN)) / (maxClockMhz ?? NaN)) / 100;
        const isSlowed =
          uuids.includes(uuid ?? '') && !!throttledBy?.length && share < SLOWED_SHARE;
        return isSlowed ? { by: throttledBy.join(' and '), share } : [];
      });
      [this.throttle, this.#askAt] = [slowed[0] ?? null, t + ASK_SECONDS];
    });
  }

  close(): void {
    this.#ended.abort();
  }
}
