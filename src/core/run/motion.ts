import { Estimator } from '../estimate/eta.ts';
import type { Estimate } from '../estimate/projection.ts';
import { Staircase } from '../estimate/staircase.ts';
import { TELL_OF_FLIGHT_SECONDS } from '../log/protocol.ts';
import type { Line } from '../log/schema.ts';
import type { Clocks } from '../verdict/evidence.ts';
import { KERNEL_STALL_SECONDS, WAITS_TO_A_STALL } from '../verdict/limits.ts';
import { Rhythm } from '../verdict/rhythm.ts';
import { LOST_AFTER_SECONDS } from '../verdict/silence.ts';

const UNTOLD_SECONDS = TELL_OF_FLIGHT_SECONDS + 0.1;

/**
 * How a live run's count moves. Time that nobody witnessed, while the writer or its machine was
 * asleep, is cut out together with whatever was counted in it: it makes no stall and no slowdown.
 */
export class Motion {
  /** When the count last changed, on the log's clock. */
  changedAt = 0;
  /** When the stillness last began afresh for another reason, on the same clock. */
  excusedAt = 0;

  private readonly rhythm = new Rhythm();
  private readonly longestGap: number;
  private estimator = new Estimator();
  private steps = new Staircase();
  private t = 0;
  private done: bigint;
  private fraction = 0;
  private awakeT = 0;
  private awakeDone = 0;
  private paused = false;

  /** A writer that `tellsOfPauses` was awake in any other gap. */
  constructor(initial: bigint, tellsOfPauses: boolean) {
    this.longestGap = tellsOfPauses ? Infinity : LOST_AFTER_SECONDS;
    this.done = initial;
    // Such a writer's count is taken for a kernel's.
    if (!tellsOfPauses) this.estimator.expectWaves(null);
  }

  /** The time up to the next sample was spent suspended. */
  pause(): void {
    this.paused = true;
  }

  beginPhase(t: number): void {
    this.excusedAt = t;
    this.rhythm.forget(this.awakeAt(t));
  }

  /** The wait so far has a reason, and counts neither as a stall nor towards the rhythm. */
  excuse(t: number): void {
    this.excusedAt = t;
    this.rhythm.changedAt = Math.max(this.rhythm.changedAt, this.awakeAt(t));
  }

  /** Returns what the count gained. */
  sample(t: number, done: bigint, fraction = 0): number {
    const gain = (done === this.done ? 0 : Number(done - this.done)) + (fraction - this.fraction);
    const asleep = this.paused || (gain === 0 && t - this.t > this.longestGap);
    if (!asleep) this.awakeT += t - this.t;
    if (gain !== 0) {
      this.changedAt = t;
      // A log that was started again in mid-run tells nothing of the waits before its first sample.
      if (this.t === 0 && t > LOST_AFTER_SECONDS) this.rhythm.forget(this.awakeT);
      else this.rhythm.change(Math.max(this.awakeT, this.rhythm.changedAt));
    }
    if (gain < 0) [this.estimator, this.steps] = [new Estimator(), new Staircase()];
    // No line says whether a wait this short was a kernel's first wave.
    if (gain > 0 && this.awakeT < UNTOLD_SECONDS) this.estimator.expectWaves(null);
    if (!asleep) this.awakeDone += gain;
    this.estimator.add(this.awakeT, this.awakeDone);
    if (this.awakeDone !== this.steps.last?.done) this.steps.add(this.awakeT, this.awakeDone);
    this.t = t;
    this.done = done;
    this.fraction = fraction;
    this.paused = false;
    return gain;
  }

  /** While it waits for a nested run's kernel, that run's rhythm says how long is too long. */
  clocks(total: bigint | null, isInKernel: boolean, inner: Line<'flight'>['inner'] = null): Clocks {
    const rhythm = inner ? Rhythm.of(inner) : this.rhythm;
    const allCounted = inner ? inner.allCounted : total !== null && this.done >= total;
    const stillSeconds = Math.max(0, this.awakeT - this.rhythm.changedAt);
    // The typical wait is slow to find, and a run that moves has no need of it.
    const typical = stillSeconds > KERNEL_STALL_SECONDS ? this.#typicalWait(isInKernel) : 0;
    return {
      ownStillSeconds: stillSeconds,
      countStillSeconds: stillSeconds,
      longWaitSeconds: Math.max(this.rhythm.longWaitSeconds, rhythm.longWaitSeconds),
      kernelPatienceSeconds: rhythm.kernelPatienceSeconds(allCounted),
      usualWaitSeconds: Math.max(KERNEL_STALL_SECONDS, WAITS_TO_A_STALL * typical),
    };
  }

  /** Only a kernel's blocks come in waves. For any other count, a long first wait was a start-up. */
  #typicalWait(isInKernel: boolean): number {
    return isInKernel ? this.steps.typicalWaitSeconds : this.steps.typicalPastWaitSeconds;
  }

  takeFlight({ since, ticks }: Line<'flight'>): void {
    if (since !== null && ticks)
      this.estimator.expectWaves(Math.max(0, this.awakeT - (this.t - since)));
  }

  setWaitAside(): void {
    this.estimator.setWaitAside();
  }

  get asleepSeconds(): number {
    return this.t - this.awakeT;
  }

  get awakeNow(): number {
    return this.awakeT;
  }

  /** A time from the last sample on, without the time spent asleep. */
  awakeAt(t: number): number {
    return (
      this.awakeT + (this.paused || t - this.t > this.longestGap ? 0 : Math.max(0, t - this.t))
    );
  }

  /** `left` is the work that remains. */
  estimate(left: number | null): Estimate {
    const goal = left === null ? null : this.awakeDone + left;
    return this.estimator.estimate(this.awakeT, goal);
  }
}
