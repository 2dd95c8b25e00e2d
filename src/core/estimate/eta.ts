import { NO_ESTIMATE, Projection, type Estimate } from './projection.ts';
import { endOfStartUp, MOST_SLOW_STEPS, type Change } from './start-up.ts';

/** A count may have begun with this many changes, and its start-up is not looked for after them. */
const YOUNG_CHANGES = 2 * MOST_SLOW_STEPS;
/** Until the second step has lasted this share of the first, the first may be mostly start-up. */
const LIKE_THE_FIRST = 0.2;
const FIRST_STEP_SPREAD = 2;
/** A job that compiles more often than this will go on doing so. */
const MOST_SET_ASIDE = 4;
const KEPT_CHANGES = 4;

/**
 * Estimates the rate and the time left from the changes after a count's start-up. The wait for its
 * first change is no pace, and that change may hold all the work of a run that it resumes. Times
 * leave out what the writer spent suspended.
 */
export class Estimator {
  private projection = new Projection();
  /** The count before its first change. */
  private baseline: Change | null = null;
  /** The first changes while it is young, and then the latest. */
  private changes: Change[] = [];
  private isYoung = true;
  private first: Change | null = null;
  private isKernel = false;
  /** The present wait is for something that is done once. */
  private isWaitAside = false;
  private setAside = { seconds: 0, times: 0 };

  /** Call it before the first change. A kernel that was launched at `t` has worked since then. */
  expectWaves(t: number | null): void {
    if (this.first) return;
    this.isKernel = true;
    if (t !== null && this.baseline?.done === 0) this.baseline.t = t;
  }

  /** The job is compiling, so its present wait says nothing of its pace or its pauses. */
  setWaitAside(): void {
    this.isWaitAside = this.setAside.times < MOST_SET_ASIDE;
  }

  add(time: number, done: number): void {
    const last = this.changes.at(-1) ?? this.baseline;
    if (!last) this.baseline = { t: time, done };
    if (!last || done === last.done) return;
    if (this.isWaitAside && this.first) this.#leaveOutWait(last, { t: time, done });
    const change = { t: time - this.setAside.seconds, done };
    if (!this.first && this.isWaitAside) [this.baseline, this.isKernel] = [null, false];
    this.isWaitAside = false;
    this.changes.push(change);
    if (this.first) this.projection.add(change.t, done);
    else this.#beginAt(this.isKernel ? [last, change] : [change]);
    if (!this.isKernel) this.#review();
    this.isYoung &&= this.changes.length < YOUNG_CHANGES;
    if (!this.isYoung) this.changes.splice(0, this.changes.length - KEPT_CHANGES);
  }

  estimate(time: number, total: number | null): Estimate {
    const last = this.changes.at(-1);
    if (!last) return NO_ESTIMATE;
    const now = this.isWaitAside ? last.t : time - this.setAside.seconds;
    if (last === this.first && total !== null) return this.#byFirstStep(last, now, total);
    return this.projection.estimate(now, total);
  }

  /** Since its start-up. Null if it has not moved since then. */
  get overallRate(): number | null {
    const [first, last] = [this.first, this.changes.at(-1)];
    return first && last && last.t > first.t ? (last.done - first.done) / (last.t - first.t) : null;
  }

  #beginAt(changes: Change[]): void {
    const [first = null] = changes;
    const waited = (this.first ?? first)?.t ?? 0;
    const startUp = this.isKernel ? 0 : waited - (this.baseline?.t ?? waited);
    [this.first, this.projection] = [
      first,
      new Projection(startUp || Number(!this.isKernel) / 1000),
    ];
    for (const { t, done } of changes) this.projection.add(t, done);
  }

  #review(): void {
    const from = this.projection.isOutdated
      ? this.changes.length - KEPT_CHANGES
      : this.isYoung
        ? endOfStartUp(this.changes)
        : 0;
    if (from > 0) this.#beginAt((this.changes = this.changes.slice(from)));
  }

  /** The step is given the time that such steps have taken. */
  #leaveOutWait(last: Change, now: Change): void {
    const rate = this.overallRate;
    this.setAside.times++;
    if (!rate) return void ([this.first, this.baseline, this.changes] = [null, null, []]);
    const wait = now.t - this.setAside.seconds - last.t;
    this.setAside.seconds += Math.max(0, wait - (now.done - last.done) / rate);
  }

  /** Where steps take long, a rough figure after the first is better than none until the second. */
  #byFirstStep(step: Change, now: number, total: number): Estimate {
    const { t = step.t, done = 0 } = this.baseline ?? {};
    const [seconds, gain, waited] = [step.t - t, step.done - done, now - step.t];
    const isAlike = waited >= LIKE_THE_FIRST * seconds && waited < FIRST_STEP_SPREAD * seconds;
    if (!isAlike || gain > 1 || step.done >= total) return NO_ESTIMATE;
    const etaSeconds = ((total - step.done) * seconds) / gain - Math.min(waited, seconds);
    return {
      ...{ rate: null, etaSeconds },
      etaLowSeconds: etaSeconds / FIRST_STEP_SPREAD,
      etaHighSeconds: etaSeconds * FIRST_STEP_SPREAD,
    };
  }
}
