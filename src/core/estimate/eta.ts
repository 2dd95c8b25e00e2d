import { Corners, typicalWait, type Corner } from './corners.ts';
import { fitPace, type Pace } from './pace.ts';

export interface Estimate {
  rate: number | null;
  etaSeconds: number | null;
  etaLowSeconds: number | null;
  etaHighSeconds: number | null;
}

export const NO_ESTIMATE: Estimate = {
  rate: null,
  etaSeconds: null,
  etaLowSeconds: null,
  etaHighSeconds: null,
};

const MIN_EVIDENCE_SECONDS = 0.5;
/** A run ends a little after its last tick. */
const WINDING_UP_SECONDS = 0.25;
const RATE_WINDOW_SECONDS = 3;
/** A wait shorter than this share of the typical one is inside a wave, not after it. */
const INSIDE_A_WAVE = 0.2;

/**
 * Estimates the rate and the time left. The first sample is the baseline, not zero, since a run may
 * have resumed. Times leave out what the writer spent suspended.
 */
export class Estimator {
  readonly #whole = new Corners('thin');
  readonly #recent = new Corners('forget');
  #first: Corner | null = null;
  #last: Corner | null = null;
  #fit: { corners: number; total: number; pace: Pace } | null = null;
  #wait: number | null = null;

  add(t: number, done: number): void {
    const last = this.#last;
    if (done === last?.done) return;
    this.#last = { t, done, wait: 0 };
    this.#first ??= this.#last;
    if (!last) return;
    last.wait = t - last.t;
    if (this.#whole.add(last)) this.#fit = this.#wait = null;
    this.#recent.add(last);
  }

  estimate(now: number, total: number | null): Estimate {
    if (!this.#last) return NO_ESTIMATE;
    const wait = this.#typicalWait(this.#last);
    const corners = this.#cornersOf(this.#whole, wait, now);
    const [first, anchor] = [corners[0], corners.at(-1)];
    if (!first || !anchor || anchor.t - first.t < MIN_EVIDENCE_SECONDS) return NO_ESTIMATE;
    const rate = this.#rate(wait, now);
    if (total === null || this.#last.done >= total) return { ...NO_ESTIMATE, rate };

    const work = total - anchor.done;
    if (this.#fit?.corners !== corners.length || this.#fit.total !== total) {
      this.#fit = { corners: corners.length, total, pace: fitPace(corners, work) };
    }
    const { likely, fastest, slowest } = this.#fit.pace;
    const left = (pace: number, slack: number): number =>
      Math.max(0, work * pace + slack - (now - anchor.t));
    const [etaSeconds, etaHighSeconds] = [
      left(likely, 0),
      left(slowest, wait + WINDING_UP_SECONDS),
    ];
    // Overdue: the estimate has been proved wrong, and there is nothing to make a new one from.
    if (!(etaHighSeconds > 0 && etaHighSeconds < Infinity)) return { ...NO_ESTIMATE, rate };
    return { rate, etaSeconds, etaLowSeconds: left(fastest, -wait / 2), etaHighSeconds };
  }

  get typicalWaitSeconds(): number {
    return this.#last ? this.#typicalWait(this.#last) : 0;
  }

  // Ticks that began a moment ago, after a long wait, may be the end of the first wave.
  #typicalWait(last: Corner): number {
    const { t = 0, wait = 0 } = this.#first ?? {};
    if (last.t - (t + wait) < wait * INSIDE_A_WAVE) return wait;
    return (this.#wait ??= typicalWait(this.#whole.kept));
  }

  #cornersOf({ kept }: Corners, wait: number, now: number): Corner[] {
    const shortest = wait * INSIDE_A_WAVE;
    const corners = kept.filter((corner) => corner.wait >= shortest);
    const last = this.#last;
    // With no waves to speak of, the latest change needs no wait to show that it is a corner.
    if (last && (now - last.t >= shortest || wait < 0.25)) {
      // It takes the place of a corner so near that the step between them would be mostly noise.
      const [before, near] = [corners.at(-2), corners.at(-1)];
      if (near && last.t - near.t <= (before ? (near.t - before.t) / 2 : 0)) corners.pop();
      corners.push(last);
    }
    // The first sample stands in for a corner only until there are real ones: a start can be slow.
    return corners.length > 2 && corners[0] === this.#first ? corners.slice(1) : corners;
  }

  #rate(wait: number, now: number): number | null {
    const corners = this.#cornersOf(this.#recent, wait, now);
    const last = corners.at(-1);
    const first =
      corners.findLast(({ t }) => last && t <= last.t - RATE_WINDOW_SECONDS) ?? corners[0];
    return first && last && last.t > first.t ? (last.done - first.done) / (last.t - first.t) : null;
  }
}
