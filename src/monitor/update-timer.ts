import { clamp } from '../core/clamp.ts';

const [SHORTEST_GAP_MS, LONGEST_GAP_MS] = [8, 1000];
const LONGEST_ALARM_MS = 60_000;
/** Folding thousands of ranks is slow, and must leave time for reading them. */
const REST_AFTER_FOLDING = 9;

/** Has changes that come close together travel in one update. */
export class UpdateTimer {
  readonly #fold: () => void;
  readonly #send: () => void;
  #nextAt = -Infinity;
  #timer: NodeJS.Timeout | null = null;
  #alarm: NodeJS.Timeout | undefined;

  constructor(fold: () => void, send: () => void) {
    this.#fold = fold;
    this.#send = send;
  }

  schedule(): void {
    this.#timer ??= setTimeout(() => this.flush(), Math.max(0, this.#nextAt - performance.now()));
  }

  /** Has an update follow at that time by the wall clock, in place of any asked for like this before. */
  scheduleAt(time: number): void {
    clearTimeout(this.#alarm);
    if (time === Infinity) return;
    const wait = clamp(time - Date.now(), 0, LONGEST_ALARM_MS);
    this.#alarm = setTimeout(() => this.schedule(), wait).unref();
  }

  /** Sends the update that is waiting, if one is. */
  flush(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = null;
    const began = performance.now();
    this.#fold();
    const rest = Math.min(LONGEST_GAP_MS, REST_AFTER_FOLDING * (performance.now() - began));
    this.#nextAt = began + Math.max(SHORTEST_GAP_MS, rest);
    this.#send();
  }
}
