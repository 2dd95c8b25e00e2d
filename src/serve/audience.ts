/** Does for the viewers what the window does for its one: reads their runs first, and the GPUs' sensors. */
import type { Sensors } from '../core/gpu/sensors.ts';
import type { Monitor } from '../monitor/monitor.ts';

const GONE_AFTER_MS = 5000;
const MOST_FOCUSED = 500;

export class Audience {
  sensors: Sensors[] = [];
  readonly #monitor: Monitor;
  readonly #seenAt = new Map<string, number>();
  #stopSensors: (() => void) | null = null;
  #timer: NodeJS.Timeout | undefined;

  constructor(monitor: Monitor) {
    this.#monitor = monitor;
  }

  /** A viewer has these runs in view. */
  looksAt(ids: string[], now: number): void {
    for (const [id, at] of this.#seenAt) if (now - at > GONE_AFTER_MS) this.#seenAt.delete(id);
    for (const id of ids) if (this.#monitor.has(id)) this.#seenAt.set(id, now);
    this.#monitor.focus([...this.#seenAt.keys()].slice(-MOST_FOCUSED));
    this.#stopSensors ??= this.#monitor.followSensors((cards) => (this.sensors = cards));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.leave(), GONE_AFTER_MS);
  }

  /** Polling keeps a card awake, so it rests while nobody looks. */
  leave(): void {
    clearTimeout(this.#timer);
    this.#stopSensors?.();
    [this.#stopSensors, this.sensors] = [null, []];
    this.#monitor.focus([]);
  }
}
