/**
 * GPU progress is a staircase: a wave of blocks ends, then nothing happens. A rate is only true
 * between like points of it, so these are its top corners: changes that a wait follows.
 */
export interface Corner {
  t: number;
  done: number;
  /** Until the next change. */
  wait: number;
}

const MAX_CORNERS = 128;
const FIRST_SPACING = 0.05;

/** A bounded record of changes. Of those that are close together, the best corner is kept. */
export class Corners {
  kept: Corner[] = [];
  private readonly whenFull: 'thin' | 'forget';
  private spacing = FIRST_SPACING;

  constructor(whenFull: 'thin' | 'forget') {
    this.whenFull = whenFull;
  }

  /** Returns whether it began a new stretch of time. */
  add(corner: Corner): boolean {
    const added = this.#keep(corner);
    if (this.kept.length <= MAX_CORNERS) return added;
    if (this.whenFull === 'forget') this.kept.shift();
    while (this.kept.length > MAX_CORNERS) {
      this.spacing *= 2;
      for (const old of this.kept.splice(0)) this.#keep(old);
    }
    return true;
  }

  #keep(corner: Corner): boolean {
    const last = this.kept[this.kept.length - 1];
    if (!last || Math.floor(last.t / this.spacing) !== Math.floor(corner.t / this.spacing)) {
      this.kept.push(corner);
      return true;
    }
    if (corner.wait > last.wait) this.kept[this.kept.length - 1] = corner;
    return false;
  }
}

/** The length of the wait that a moment picked at random falls in: the median, weighted by time. */
export function typicalWait(corners: Corner[]): number {
  const spans = corners
    .map(({ t, wait }, i) => ({ wait, span: (corners[i + 1]?.t ?? t + wait) - t }))
    .sort((a, b) => a.wait - b.wait);
  // One long wait is an incident, not a rhythm, unless it is nearly all that is known.
  if (spans.length > 8) spans.pop();
  let half = spans.reduce((sum, { span }) => sum + span, 0) / 2;
  return spans.find(({ span }) => (half -= span) <= 0)?.wait ?? 0;
}
