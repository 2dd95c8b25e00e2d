import type { ParsedLine } from '../log/schema.ts';
import type { Curve, Detail, Phase, Span } from '../snapshot/detail.ts';
import type { CountSeries } from './count-series.ts';
import { SensorHistory } from './sensor-history.ts';
import { Timeline } from './timeline.ts';
import { RunTracker } from './tracker.ts';
import { UsageHistory } from './usage-history.ts';
import { ValueHistory } from './value-history.ts';

const POINTS = 500;
const MAX_PHASES = 1000;
/** Past this many changes, every other one is dropped. */
const MAX_CHANGES = 1 << 19;

/** A whole log, kept for drawing. */
export class History {
  readonly tracker: RunTracker;
  readonly stalls: Span[] = [];
  readonly #phases: { name: string; t: number }[] = [];
  readonly #timeline = new Timeline();
  readonly #sensors = new SensorHistory();
  readonly #usage = new UsageHistory();
  readonly #values = new ValueHistory();
  #areStallsGiven = false;
  #times: number[] = [];
  #counts: number[] = [];
  /** A command's own count, which is drawn in place of its launches. */
  #series: CountSeries | null = null;

  constructor(id: string) {
    this.tracker = new RunTracker(id);
  }

  take(line: ParsedLine): void {
    const { tracker } = this;
    if (tracker.end) return;
    const isCount = line.type === 'sample' || line.type === 'end';
    const stalledSince = isCount ? tracker.stalledSince : null;
    tracker.take(line);
    if (!tracker.start) return;
    const beginsPhase = line.type === 'phase' && line === tracker.phase;
    if (beginsPhase && this.#phases.length <= MAX_PHASES) this.#phases.push(line);
    if (line.type === 'activity') this.#timeline.take(line);
    if (line.type === 'value') this.#values.take(line);
    if (line.type === 'sensors') this.#sensors.take(line);
    if (line.type === 'usage') this.#usage.takeUsage(line);
    if (line.type === 'memory') this.#usage.takeMemory(line);
    if (line.type === 'progress') this.#recordOwnCount();
    if (line.type === 'thinned') {
      this.stalls.splice(0, Infinity, ...line.stalls);
      this.#areStallsGiven = true;
    }
    if (!isCount) return;
    if (!this.#series) this.#record(tracker.t, Number(tracker.done) + tracker.doneFraction);
    const from = stalledSince ?? tracker.stalledSince;
    if (from === null || this.#areStallsGiven) return;
    if (this.stalls.at(-1)?.[0] === from) this.stalls.pop();
    this.stalls.push([from, tracker.t]);
  }

  phases(): Phase[] {
    return this.#phases
      .map(({ name, t }, i): Phase => ({
        name,
        span: [t, this.#phases[i + 1]?.t ?? this.tracker.t],
      }))
      .slice(0, MAX_PHASES);
  }

  detail(zoom: Span | null, other: History | null): Detail {
    const [from, to] = zoom ?? [0, Math.max(this.tracker.t, other?.tracker.t ?? 0)];
    // Rounding could put the last time past the run's end, where nothing is known.
    const times = Array.from({ length: POINTS }, (_, i) =>
      Math.min(to, from + ((to - from) * i) / (POINTS - 1)),
    );
    const window = Math.max(0.25, (to - from) / 100);
    return {
      times,
      curve: this.#curve(times, window),
      other: other && other.#curve(times, window),
      values: this.#values.detail(times),
      otherValues: other ? other.#values.detail(times) : [],
      stalls: this.stalls.filter(([start, end]) => end >= from && start <= to).slice(-POINTS),
      phases: this.phases(),
      sensors: this.#sensors.detail(times, this.tracker.t),
      blocks: this.tracker.blocks,
      usage: this.#usage.usage(times),
      memory: this.#usage.memory(times, this.tracker.t),
      timeline: this.#timeline.detail(times, this.tracker.t),
    };
  }

  #recordOwnCount(): void {
    const main = this.tracker.ownCount?.main;
    if (!main) return;
    if (main !== this.#series) [this.#series, this.#times, this.#counts] = [main, [], []];
    this.#record(main.movedAt, main.done);
  }

  #record(t: number, done: number): void {
    if (done === this.#counts.at(-1)) return;
    if (this.#times.length >= MAX_CHANGES) {
      this.#times = this.#times.filter((_, i) => i % 2 === 0);
      this.#counts = this.#counts.filter((_, i) => i % 2 === 0);
    }
    this.#times.push(t);
    this.#counts.push(done);
  }

  #curve(times: number[], window: number): Curve {
    const known = (t: number): boolean =>
      (!this.tracker.unseen || !!this.#series) &&
      t <= this.tracker.t + 1e-9 &&
      this.#changeBy(t) >= 0;
    return {
      done: times.map((t) => (known(t) ? (this.#counts[this.#changeBy(t)] ?? null) : null)),
      rate: times.map((t) => (known(t) ? this.#rateAt(t, window) : null)),
    };
  }

  // Between changes, so that the wait for a wave is charged to that wave.
  #rateAt(t: number, window: number): number | null {
    if (this.stalls.some(([from, to]) => from < t && t <= to)) return 0;
    const first = Math.max(0, this.#changeBy(t - window));
    const last = Math.min(this.#times.length - 1, this.#changeBy(t) + 1);
    const seconds = (this.#times[last] ?? 0) - (this.#times[first] ?? 0);
    const gain = (this.#counts[last] ?? 0) - (this.#counts[first] ?? 0);
    return seconds >= Math.min(window, 0.25) && gain >= 0 ? gain / seconds : null;
  }

  /** The index of the last change at or before `t`; -1 if there is none. */
  #changeBy(t: number): number {
    let [low, high] = [0, this.#times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#times[middle] ?? 0) <= t + 1e-9) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }
}
