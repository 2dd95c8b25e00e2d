import { clamp } from '../clamp.ts';
import type { ActivityLine } from '../log/activity-schema.ts';
import type { Phase, Span, TimelineDetail } from '../snapshot/detail.ts';
import { labelOf } from '../words/kernel-names.ts';

const MAX_SPANS = 20_000;
const MAX_DRAWN_SPANS = 400;

/** A command's use of the GPU over time. */
export class Timeline {
  readonly #points: { t: number; busySeconds: number | null }[] = [];
  readonly #ended: Phase[] = [];
  #running: ActivityLine['running'] = [];

  take({ t, busySeconds, unseen, running }: ActivityLine): void {
    this.#points.push({ t, busySeconds: unseen ? null : busySeconds });
    for (const launch of this.#running) {
      const [name, { since }] = [labelOf(launch), launch];
      const goesOn = running.some((one) => one.name === launch.name && one.since === since);
      if (!goesOn && this.#ended.length < MAX_SPANS) this.#ended.push({ name, span: [since, t] });
    }
    this.#running = running;
  }

  /** `times` rise, and `now` is the log's last. Null if the run is not a command's. */
  detail(times: number[], now: number): TimelineDetail | null {
    if (this.#points.length === 0) return null;
    const [from = 0, to = 0] = [times[0], times.at(-1)];
    const length = ({ span }: Phase): number => span[1] - span[0];
    const open = this.#running.map((launch) => ({
      name: labelOf(launch),
      span: [launch.since, now] as Span,
    }));
    return {
      busy: this.#busy(times, (to - from) / times.length),
      launches: [...this.#ended, ...open]
        .filter(({ span }) => span[1] > from && span[0] < to)
        .sort((a, b) => length(b) - length(a))
        .slice(0, MAX_DRAWN_SPANS),
    };
  }

  #busy(times: number[], step: number): (number | null)[] {
    const points = this.#points;
    let [first, last] = [0, 0];
    return times.map((t) => {
      while ((points[first + 1]?.t ?? Infinity) < t - step) first++;
      while (last === first || (points[last]?.t ?? Infinity) < t) last++;
      const [a, b] = [points[first], points[last]];
      if (a?.busySeconds == null || b?.busySeconds == null || b.t <= a.t) return null;
      return 100 * clamp((b.busySeconds - a.busySeconds) / (b.t - a.t), 0, 1);
    });
  }
}
