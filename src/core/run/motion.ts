import { Estimator, type Estimate } from '../estimate/eta.ts';
import { Rhythm } from '../verdict/rhythm.ts';
import { LOST_AFTER_SECONDS } from '../verdict/silence.ts';

/**
 * How a live run's count moves. Time that nobody witnessed, while the writer or its machine was
 * asleep, is cut out together with whatever was counted in it: it makes no stall and no slowdown.
 */
export class Motion {
  /** When the count last changed, on the log's clock. */
  changedAt = 0;

  readonly #rhythm = new Rhythm();
  #estimator = new Estimator();
  #t = 0;
  #done: bigint;
  #fraction = 0;
  #awakeT = 0;
  #awakeDone = 0;
  #paused = false;

  constructor(initial: bigint) {
    this.#done = initial;
  }

  /** The time up to the next sample was spent suspended. */
  pause(): void {
    this.#paused = true;
  }

  beginPhase(): void {
    this.#rhythm.forget(this.#awakeT);
  }

  sample(t: number, done: bigint, fraction = 0): void {
    const gain =
      (done === this.#done ? 0 : Number(done - this.#done)) + (fraction - this.#fraction);
    const asleep = this.#paused || (gain === 0 && t - this.#t > LOST_AFTER_SECONDS);
    if (!asleep) this.#awakeT += t - this.#t;
    if (gain !== 0) {
      this.changedAt = t;
      // A log that was started again in mid-run tells nothing of the waits before its first sample.
      if (this.#t === 0 && t > LOST_AFTER_SECONDS) this.#rhythm.forget(this.#awakeT);
      else this.#rhythm.change(this.#awakeT);
    }
    if (gain < 0) this.#estimator = new Estimator();
    if (!asleep) this.#awakeDone += gain;
    this.#estimator.add(this.#awakeT, this.#awakeDone);
    this.#t = t;
    this.#done = done;
    this.#fraction = fraction;
    this.#paused = false;
  }

  isStalled(total: bigint | null): boolean {
    return this.#rhythm.isStalled(this.#awakeT, total !== null && this.#done >= total);
  }

  /** `left` is the work that remains. */
  estimate(left: number | null): Estimate {
    const goal = left === null ? null : this.#awakeDone + left;
    return this.#estimator.estimate(this.#awakeT, goal);
  }
}
