/** Short of a second, so that a late look still keeps the promise of one sample a second. */
const HEARTBEAT_SECONDS = 0.9;

/** Decides which counts become lines of a log, by the same rule as the SDKs. */
export class SamplePace {
  #writtenAt = 0;
  #written = 0;

  isDue(t: number, done: number): boolean {
    const gap = t - this.#writtenAt;
    const changed = done !== this.#written && (t < 60 || gap >= t / 3600);
    if (!changed && gap < HEARTBEAT_SECONDS) return false;
    [this.#writtenAt, this.#written] = [t, done];
    return true;
  }
}
