import { MAX_VALUES } from '../log/protocol.ts';
import type { Line } from '../log/schema.ts';
import type { ValueCurve } from '../snapshot/detail.ts';

/** A run's values, kept for drawing. */
export class ValueHistory {
  readonly #lines = new Map<string, Line<'value'>[]>();

  take(line: Line<'value'>): void {
    const lines = this.#lines.get(line.name);
    if (lines) lines.push(line);
    else if (this.#lines.size < MAX_VALUES) this.#lines.set(line.name, [line]);
  }

  /** Each of `times`, which rise, stands for the lines since the one before. Where there are none, it is null. */
  detail(times: number[]): ValueCurve[] {
    return [...this.#lines].map(([name, lines]) => {
      const empty = (): (number | null)[] => times.map(() => null);
      const curve: ValueCurve = { name, value: empty(), low: empty(), high: empty(), brokenAt: [] };
      let at = 0;
      for (const { t, value, low, high } of lines) {
        if (t < (times[0] ?? 0)) continue;
        while ((times[at] ?? Infinity) < t - 1e-6) at++;
        if (at === times.length) break;
        if (typeof value === 'string' && curve.brokenAt.at(-1) !== times[at])
          curve.brokenAt.push(times[at] ?? t);
        const numbers = [value, low, high, curve.low[at], curve.high[at]].filter(
          (one) => typeof one === 'number',
        );
        if (numbers.length === 0) continue;
        [curve.low[at], curve.high[at]] = [Math.min(...numbers), Math.max(...numbers)];
        if (typeof value === 'number') curve.value[at] = value;
      }
      return curve;
    });
  }
}
