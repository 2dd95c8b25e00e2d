import { Corners, type Corner } from './corners.ts';
import { pausesAhead } from './cycle.ts';
import { fitPace, type Pace } from './pace.ts';
import { Pauses } from './pauses.ts';
import { Staircase } from './staircase.ts';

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

const ETA_EVIDENCE_SECONDS = 0.1;
const RATE_EVIDENCE_SECONDS = 0.5;
/** A run ends a little after its last tick. */
export const WINDING_UP_SECONDS = 0.25;
const RATE_WINDOW_SECONDS = 3;
const LEAST_PATIENCE_SECONDS = 3;
const MOST_PATIENCE_SECONDS = 120;
const WAITS_TO_OVERDUE = 3;
const PAUSES_TO_A_NEW_PACE = 3;

const spanOf = (corners: Corner[]): number => (corners.at(-1)?.t ?? 0) - (corners[0]?.t ?? 0);

/** Projects a count's changes to its end: the work at its pace, plus the pauses to come. */
export class Projection {
  private readonly seen = new Staircase();
  private readonly recent = new Corners('forget');
  private readonly pauses: Pauses;
  /** On a clock that stops in pauses. */
  private readonly work = new Staircase();
  private fit: { revision: number; corners: number; total: number; pace: Pace } | null = null;

  /** `startUpSeconds` went by before the first change that it is given. 0 if that is the start. */
  constructor(startUpSeconds = 0) {
    this.pauses = new Pauses(startUpSeconds);
  }

  /** Its latest steps have all been taken for pauses, so the pace before them is past. */
  get isOutdated(): boolean {
    return this.pauses.inARow >= PAUSES_TO_A_NEW_PACE;
  }

  add(t: number, done: number): void {
    const last = this.seen.last;
    if (done === last?.done) return;
    this.seen.add(t, done);
    if (last) {
      this.recent.add(last);
      this.pauses.add(t, last.wait, last.done, done - last.done);
    } else this.pauses.firstCount = done;
    this.work.add(t - this.pauses.seconds, done);
  }

  estimate(now: number, total: number | null): Estimate {
    const last = this.seen.last;
    if (!last) return NO_ESTIMATE;
    const rate = this.#rate(now);
    const isOpen = total !== null && last.done <= total && !this.#isOverdue(last, now);
    return { ...NO_ESTIMATE, ...(isOpen && this.#timeLeft(last, now, total)), rate };
  }

  // Before its first pause, a run's age is all that there is to judge a wait by.
  #isOverdue(last: Corner, now: number): boolean {
    const byAge = Math.min(MOST_PATIENCE_SECONDS, LEAST_PATIENCE_SECONDS + 2 * last.t);
    return now - last.t > Math.max(byAge, WAITS_TO_OVERDUE * this.pauses.longestWait);
  }

  #timeLeft(last: Corner, now: number, total: number): Omit<Estimate, 'rate'> | null {
    // With everything counted, only the last cycle's pause can be foreseen.
    if (last.done === total && this.pauses.kept.length === 0) return null;
    const still = now - last.t;
    const pausedFor = this.pauses.isPause(still) ? still : 0;
    const workNow = now - this.pauses.seconds - pausedFor;
    const corners = this.#workCorners(workNow);
    const anchor = corners.at(-1);
    if (!anchor || spanOf(corners) < ETA_EVIDENCE_SECONDS) return null;

    const work = total - anchor.done;
    const pace = this.#pace(corners, total, work);
    const paused = pausesAhead(this.pauses, last.done, total, pausedFor);
    const wait = this.work.typicalWaitSeconds;
    // It counts down between waves, but not while one is late.
    const spent = workNow - anchor.t - Math.max(0, still - pausedFor - wait);
    const left = (perUnit: number, slack: number): number =>
      Math.max(0, work * perUnit + slack - spent);
    const etaHighSeconds = left(pace.slowest, wait + WINDING_UP_SECONDS) + paused.most;
    if (!Number.isFinite(etaHighSeconds)) return null;
    return {
      etaSeconds: left(pace.likely, 0) + paused.likely,
      etaLowSeconds: left(pace.fastest, -wait / 2) + paused.least,
      etaHighSeconds,
    };
  }

  #workCorners(now: number): Corner[] {
    const corners = this.work.waveEnds(now);
    const { first, last } = this.work;
    // Until a wave is known to have ended, the average so far is better than silence.
    return spanOf(corners) < ETA_EVIDENCE_SECONDS && first && last ? [first, last] : corners;
  }

  #pace(corners: Corner[], total: number, work: number): Pace {
    const [fit, { revision }] = [this.fit, this.work];
    if (fit?.revision === revision && fit.corners === corners.length && fit.total === total)
      return fit.pace;
    const pace = fitPace(corners, work);
    this.fit = { revision, corners: corners.length, total, pace };
    return pace;
  }

  #rate(now: number): number | null {
    const corners = this.seen.waveEnds(now, this.recent);
    const last = corners.at(-1);
    const first =
      corners.findLast(({ t }) => last && t <= last.t - RATE_WINDOW_SECONDS) ?? corners[0];
    if (!first || !last || last.t - first.t < RATE_EVIDENCE_SECONDS) return null;
    return (last.done - first.done) / (last.t - first.t);
  }
}
