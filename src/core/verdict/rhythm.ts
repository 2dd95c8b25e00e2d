/** Nothing shorter is a stall, however brisk the run has been. */
const SHORTEST_STALL_SECONDS = 3;
const WAITS_TO_A_STALL = 3;
/** With no rhythm to go by: before the first tick, in a new phase, and after the last tick. */
const PATIENCE_SECONDS = 60;
/** A long wait counts for half as much after this many times its own length. */
const HALF_LIFE_IN_WAITS = 50;

/** Judges a still count against the longest wait that the run has lately come out of. */
export class Rhythm {
  /** When the count last changed, or the phase began. */
  changedAt = 0;
  #longestWait = 0;
  /** The wait for the first tick may be one wave, or a start-up that will not come again. */
  #first: { wait: number; t: number } | null = null;

  change(t: number): void {
    const wait = t - this.changedAt;
    this.changedAt = t;
    if (!this.#first) {
      this.#first = { wait, t };
      return;
    }
    const fading = wait / (this.#longestWait * HALF_LIFE_IN_WAITS);
    this.#longestWait = Math.max(wait, this.#longestWait * 0.5 ** fading || 0);
  }

  /** A new phase may tick at another speed, or not at all. */
  forget(t: number): void {
    this.changedAt = t;
    this.#first = null;
  }

  isStalled(now: number, allCounted: boolean): boolean {
    const first = this.#first;
    // Ticks that go on for a good part of that wait were not one wave's end.
    const firstWait = first && this.changedAt - first.t < first.wait / 4 ? first.wait : 0;
    const least = first && !allCounted ? SHORTEST_STALL_SECONDS : PATIENCE_SECONDS;
    const wait = Math.max(this.#longestWait, firstWait);
    return now - this.changedAt > Math.max(least, WAITS_TO_A_STALL * wait);
  }
}
