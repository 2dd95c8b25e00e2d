/** Logs the job's GPU memory, on the card where it has the least room. */
import { clamp } from '../../core/clamp.ts';
import { groupBy } from '../../core/group-by.ts';
import type { NewLine } from '../../core/log/schema.ts';
import type { MemoryLine } from '../../core/log/usage-schema.ts';
import type { Report } from '../gpu/reports.ts';

const [LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS, LINES_AN_AGE] = [0.5, 60, 200];
/** While the figure stands, it is repeated this many times less often, so that a forecast can lapse. */
const STANDING_GAPS = 4;

/** One process's memory on one card. */
export type Holding = Report['memory'][number] & { capBytes: number | null };

type Figures = Pick<MemoryLine, 'bytes' | 'limitBytes' | 'isCapped'>;

function figuresOf(holdings: Holding[]): Figures {
  const bytes = holdings.reduce((sum, { heldBytes }) => sum + heldBytes, 0);
  const freeBytes = holdings.toSorted((a, b) => a.age - b.age)[0]?.freeBytes ?? 0;
  const underCaps = holdings.map(({ capBytes, heldBytes }) => (capBytes ?? Infinity) - heldBytes);
  const room = Math.max(0, Math.min(freeBytes, ...underCaps));
  return { bytes, limitBytes: Math.round(bytes + room), isCapped: room < freeBytes };
}

export class MemoryRecorder {
  #logged = { t: -Infinity, bytes: 0 };
  #least = Infinity;
  #latest = 0;

  due(t: number, holdings: Holding[], isStarting: boolean): NewLine[] {
    const [card] = groupBy(holdings, ({ uuid }) => uuid)
      .map(figuresOf)
      .sort((a, b) => a.limitBytes - a.bytes - (b.limitBytes - b.bytes));
    const gap = clamp(t / LINES_AN_AGE, LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS);
    const gaps = card?.bytes === this.#logged.bytes ? STANDING_GAPS : 1;
    if (card && card.bytes < this.#latest) this.#least = Math.min(this.#least, card.bytes);
    this.#latest = card?.bytes ?? 0;
    if (!card || t - this.#logged.t < gaps * gap) return [];
    const leastBytes = this.#least < card.bytes ? this.#least : null;
    [this.#logged, this.#least] = [{ t, bytes: card.bytes }, Infinity];
    return [{ type: 'memory', t, ...card, leastBytes, isStarting }];
  }
}
