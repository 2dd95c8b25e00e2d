/** Shortens a long log so that its outcome and its charts stay as they are. */
import type { Line } from '../log/schema.ts';

/** Each of these replaces the one before it, and no chart is drawn from them. */
const LATEST_ONLY = new Set<Line['type']>([
  'blocks',
  'kernels',
  'idle',
  'parts',
  'ranks',
  'arrivals',
]);
const KEPT_LATEST = 8;
/** A kind's first lines stay. They hold the start-up, and all of a kind that is rare. */
const KEPT_FIRST = 50;
const KEPT_PHASES = 1000;

function keyOf(line: Line): string {
  if (line.type === 'value') return `value ${line.name} ${typeof line.value}`;
  if (line.type === 'result' || line.type === 'goal') return `${line.type} ${line.name}`;
  if (line.type === 'name') return `name ${line.id}`;
  if (line.type === 'progress') return `progress ${line.source} ${line.site}`;
  return line.type;
}

/** One line that stands for two. A spike stays in a value's range, and shares are averaged. */
function merged(before: Line, line: Line): Line {
  if (line.type === 'value' && before.type === 'value') {
    const numbers = [before, line]
      .flatMap(({ value, low, high }) => [value, low, high])
      .filter((one) => typeof one === 'number');
    return numbers.length > 0
      ? { ...line, low: Math.min(...numbers), high: Math.max(...numbers) }
      : line;
  }
  if (line.type !== 'usage' || before.type !== 'usage') return line;
  const [earlier, later] = [before.t - before.since, line.t - line.since];
  const shareOf = (use: string): number =>
    ((before.shares[use] ?? 0) * earlier + (line.shares[use] ?? 0) * later) /
    (earlier + later || 1);
  const uses = Object.keys({ ...before.shares, ...line.shares });
  return {
    ...line,
    since: before.since,
    shares: Object.fromEntries(uses.map((use) => [use, shareOf(use)])),
  };
}

/** Keeps one line of each kind for each step of time. With a step of 0 it keeps all. */
export class Thinning {
  readonly #stepSeconds: number;
  /** In the log's order. */
  readonly #kept = new Set<Line>();
  readonly #counts = new Map<string, number>();
  readonly #latest = new Map<string, Line[]>();
  readonly #inStep = new Map<string, Line>();
  #step = 0;
  hasDropped = false;

  constructor(stepSeconds: number) {
    this.#stepSeconds = stepSeconds;
  }

  get lines(): Line[] {
    return [...this.#kept];
  }

  take(line: Line): void {
    this.#kept.add(this.#stepSeconds > 0 ? this.#replacing(line) : line);
  }

  /** Drops the line that this one makes needless, and gives what is to be kept. */
  #replacing(line: Line): Line {
    const { type } = line;
    if (LATEST_ONLY.has(type)) {
      const latest = [...(this.#latest.get(type) ?? []), line];
      if (latest.length > KEPT_LATEST) this.#drop(latest.shift());
      this.#latest.set(type, latest);
      return line;
    }
    const count = this.#counts.get(type) ?? 0;
    this.#counts.set(type, count + 1);
    if (count < (type === 'phase' ? KEPT_PHASES : KEPT_FIRST)) return line;
    const step = Math.floor(('t' in line ? (line.t ?? 0) : 0) / this.#stepSeconds);
    if (step > this.#step) this.#inStep.clear();
    this.#step = Math.max(this.#step, step);
    const key = keyOf(line);
    const before = this.#inStep.get(key);
    const kept = before ? merged(before, line) : line;
    this.#drop(before);
    this.#inStep.set(key, kept);
    return kept;
  }

  #drop(line: Line | undefined): void {
    if (line) this.hasDropped = this.#kept.delete(line);
  }
}
