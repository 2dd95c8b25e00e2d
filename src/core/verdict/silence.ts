/** Writers promise a line a second. This leaves room for a busy machine and a slow file server. */
export const LOST_AFTER_SECONDS = 10;

/** Longer gaps between our own looks mean that we were asleep too, and prove nothing. */
const LONGEST_WITNESSED_GAP = 3;

/** A file's age is by another machine's clock, so an old-looking log is given this long to grow. */
export const HEARING_SECONDS = 2.5;
/** No clock is taken to be wrong by more. */
export const SURELY_OLD_SECONDS = 86_400;

/** How long a log has been silent while we were there to hear it. Times are monotonic seconds. */
export class Silence {
  seconds: number;
  /** Goes by the file's age too, where `seconds` takes a doubtful age for an endless one. */
  knownSeconds: number;
  #lookedAt: number;
  #doubtSeconds: number;

  /** The file's age is the only evidence from before we looked. Null is one that tells nothing. */
  constructor(now: number, ageSeconds: number | null, writerLives = false) {
    this.#lookedAt = now;
    const isDoubtful =
      ageSeconds === null ||
      (Math.abs(ageSeconds) > LOST_AFTER_SECONDS &&
        (writerLives || ageSeconds < SURELY_OLD_SECONDS));
    this.seconds = isDoubtful ? Infinity : Math.max(0, ageSeconds);
    this.knownSeconds = Math.max(0, ageSeconds ?? 0);
    this.#doubtSeconds = isDoubtful ? HEARING_SECONDS : 0;
  }

  /** Too early to say whether the writer lives. */
  get inDoubt(): boolean {
    return this.#doubtSeconds > 0;
  }

  look(now: number, grew: boolean): void {
    const gap = now - this.#lookedAt;
    this.#lookedAt = now;
    this.#doubtSeconds = grew ? 0 : this.#doubtSeconds - gap;
    const witnessed = gap <= LONGEST_WITNESSED_GAP ? gap : 0;
    this.seconds = grew ? 0 : this.seconds + witnessed;
    this.knownSeconds = grew ? 0 : this.knownSeconds + witnessed;
  }

  get tooLong(): boolean {
    return this.seconds > LOST_AFTER_SECONDS;
  }
}
