/** A stretch in which the count stood still while other work was done, such as validation. */
export interface Pause {
  done: number;
  seconds: number;
}

const MAX_PAUSES = 48;
const SHORTEST_PAUSE_SECONDS = 0.4;
const GAPS_TO_A_PAUSE = 2.8;
/** Ticks that stop within this share of the wait for the first of them were the end of a wave. */
const LEAST_WORK = 0.25;
/** What each older step weighs in the recent pace, beside the one after it. */
const FADING = 0.7;
/** Of the usual count between two pauses. */
const SAME_PAUSE_SHARE = 0.2;

/** Tells pauses from the ordinary gaps between changes of a count, and from waves. */
export class Pauses {
  /** The latest ones, oldest first. */
  readonly kept: Pause[] = [];
  /** The count at the long wait before those. */
  origin = 0;
  /** Of all pauses so far. */
  seconds = 0;
  /** Until the first tick. */
  startUpSeconds: number;
  /** The count at which it was first seen. */
  firstCount = 0;
  longestWait = 0;
  /** How many of the latest steps were long waits. */
  inARow = 0;

  private usualGap = 0;
  private worked = 0;
  private betweenWaves = 0;
  private recentSeconds = 0;
  private recentWork = 0;

  constructor(startUpSeconds = 0) {
    this.startUpSeconds = startUpSeconds;
  }

  /** Takes a step of the count, which stood at `from` for `wait` seconds until `t`. */
  add(t: number, wait: number, from: number, gain: number): void {
    this.longestWait = Math.max(this.longestWait, wait);
    if (this.startUpSeconds === 0) {
      this.startUpSeconds = from === 0 ? t : t - wait;
      if (from === 0) return;
    }
    // The step that ends a pause also holds some work.
    const work = (gain * this.recentSeconds) / this.recentWork;
    // Where each change holds many steps, a short pause shows only by how few it holds.
    const isLong =
      this.#isLong(wait) ||
      wait - work > Math.max(SHORTEST_PAUSE_SECONDS, this.usualGap, GAPS_TO_A_PAUSE * work);
    this.inARow = isLong ? this.inARow + 1 : 0;
    if (!isLong) return this.#addGap(wait, gain);
    if (!this.#pausesAtAll()) {
      this.betweenWaves += wait;
      this.origin = from;
    } else if (wait > work) this.#keep({ done: from, seconds: wait - work });
  }

  /** Also answers for a wait that is still going on. */
  isPause(wait: number): boolean {
    return this.#isLong(wait) && this.#pausesAtAll();
  }

  #pausesAtAll(): boolean {
    // Once it has moved in waves, it must have worked for longer than it waited for them.
    const least = Math.max(LEAST_WORK * this.startUpSeconds, this.betweenWaves);
    return this.kept.length > 0 || this.worked > least;
  }

  /** A pause that comes only a few steps after the last, as a save does after a validation, is one with it. */
  isPartOfLast(done: number): boolean {
    const last = this.kept.at(-1)?.done;
    if (last === undefined) return false;
    const first = Math.max(this.origin, this.firstCount);
    return done - last < (SAME_PAUSE_SHARE * (last - first)) / this.kept.length;
  }

  #isLong(wait: number): boolean {
    const gap = this.usualGap;
    return gap > 0 && wait > Math.max(SHORTEST_PAUSE_SECONDS, GAPS_TO_A_PAUSE * gap);
  }

  #addGap(gap: number, gain: number): void {
    // Weighted by time, so that a burst of ticks at a wave's end hardly moves it.
    if (gap > 0) this.usualGap += ((gap - this.usualGap) * gap) / (gap + 3 * this.usualGap);
    this.worked += gap;
    this.recentSeconds = this.recentSeconds * FADING + gap;
    this.recentWork = this.recentWork * FADING + gain;
  }

  #keep(pause: Pause): void {
    this.seconds += pause.seconds;
    const last = this.kept.at(-1);
    if (last && this.isPartOfLast(pause.done)) last.seconds += pause.seconds;
    else if (this.kept.push(pause) > MAX_PAUSES) this.origin = this.kept.shift()?.done ?? 0;
  }
}
