/** Decides which states of a program's count become `progress` lines. */
import { SAMPLES_AN_AGE } from '../../core/log/protocol.ts';
import type { NewLine } from '../../core/log/schema.ts';
import type { Count } from './count.ts';
import { Rounds, type PrintedEpochs } from './rounds.ts';

const LONGEST_GAP_SECONDS = 15;
const MOST_CLOSED = 2;

type Fields = Omit<Extract<NewLine, { type: 'progress' }>, 'type' | 't'>;

const inHundredths = (seconds: number): number => Math.max(0, Math.round(seconds * 100) / 100);

export class CountLines {
  readonly #rounds = new Rounds();
  #current: Fields | null = null;
  /** For each site, a count that has closed, and whose last state the log must still get. */
  readonly #closed = new Map<unknown, Fields>();
  #written = { t: -Infinity, text: 'null' };

  take(count: Count | null, printed: PrintedEpochs | null = null): void {
    const before = this.#current;
    if (before && before.bar !== count?.id && JSON.stringify(before) !== this.#written.text) {
      this.#closed.delete(before.site);
      if (this.#closed.size < MOST_CLOSED) this.#closed.set(before.site, before);
    }
    this.#current = count && this.#fieldsOf(count, printed);
  }

  due(t: number, last: boolean): NewLine[] {
    const text = JSON.stringify(this.#current);
    const gap = Math.min(LONGEST_GAP_SECONDS, (4 * t) / SAMPLES_AN_AGE);
    if (
      (text === this.#written.text && this.#closed.size === 0) ||
      (t < this.#written.t + gap && !last)
    )
      return [];
    const all = [...this.#closed.values(), this.#current];
    this.#closed.clear();
    this.#written = { t, text };
    return all.map((fields) => ({ type: 'progress', t, ...fields }));
  }

  #fieldsOf(count: Count, printed: PrintedEpochs | null): Fields {
    const { id, source, name, unit, total, initial, stage } = count;
    const fields = {
      ...{ bar: id, source, name: name || null, unit: unit || null, total, initial, stage },
      done: Number(count.done < 1 ? count.done.toPrecision(5) : count.done.toFixed(4)),
      began: inHundredths(count.began),
      movedAt: inHundredths(count.movedAt),
      ...this.#rounds.place(count, printed),
    };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null));
  }
}
