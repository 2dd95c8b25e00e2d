/** Decides when a `parts` line is due, and how much room it has. */
import { clamp } from '../../core/clamp.ts';
import {
  LEAST_PARTS_SECONDS,
  MOST_PARTS_SECONDS,
  MOVING_PARTS_SECONDS,
  PARTS_BYTES_A_SECOND,
} from '../../core/log/protocol.ts';
import { ByteBudget } from '../log/byte-budget.ts';

/** What a young run may write at once, and an old one may save up. */
const SAVED_BYTES = 256 << 10;
/** The lines that a verdict needs may be written on credit, up to this. */
const CREDIT_BYTES = 64 << 10;
/** A line may take this share of what is saved. */
const SHARE_OF_SAVED = 1 / 16;
/** A standstill's lines come at gaps of this share of its length. */
const GAP_SHARE = 1 / 8;
/** A pause shorter than this share of the run's age is not worth a line. */
const AGE_SHARE = 1 / 600;
const FIRST_MOVING_SECONDS = 5;

/** What the latest sample says, in brief. */
export interface Signs {
  /** When the count that the log itself holds last changed. */
  countedAt: number;
  movedAt: number | null;
  workedAt: number | null;
  printedAt: number | null;
  /** The log waits for a line that is no older than this. */
  neededSince: number | null;
  /** Changes when a main thread dies, or a process is stopped or goes on. */
  fate: string;
  /** The kind of wait that the driving thread has settled in. */
  wait: string;
}

export class PartsSchedule {
  readonly #limitSeconds: number;
  readonly #budget = new ByteBudget(SAVED_BYTES);
  #bytesASecond = PARTS_BYTES_A_SECOND;
  #last: (Signs & { t: number }) | null = null;

  constructor(limitSeconds: number | null) {
    this.#limitSeconds = limitSeconds ?? Infinity;
  }

  /** The bytes that a line may take now. */
  get room(): number {
    return Math.max(this.#bytesASecond * MOST_PARTS_SECONDS, this.#budget.saved * SHARE_OF_SAVED);
  }

  /** Whether the job has stood still long enough that its threads should be followed closely. */
  isStill(t: number, { countedAt, movedAt }: Signs): boolean {
    return (
      t - Math.max(countedAt, movedAt ?? 0) >=
      Math.min(LEAST_PARTS_SECONDS, this.#shortestPause(t) / 2)
    );
  }

  isDue(t: number, signs: Signs): boolean {
    const last = this.#last;
    const [since, still, pause] = [t - (last?.t ?? 0), t - signs.countedAt, this.#shortestPause(t)];
    // A count that moves brings samples and values, which need the other half of the room.
    this.#bytesASecond = PARTS_BYTES_A_SECOND / (still < MOVING_PARTS_SECONDS ? 2 : 1);
    this.#budget.earn(t, this.#bytesASecond);
    const { saved } = this.#budget;
    if (signs.fate !== (last?.fate ?? '') || (signs.neededSince ?? 0) > (last?.t ?? 0))
      return saved > -CREDIT_BYTES || since >= MOST_PARTS_SECONDS;
    if (still < pause) {
      const hasResumed = !!last && last.t - last.countedAt >= this.#shortestPause(last.t);
      return (
        saved > 0 &&
        (hasResumed || since >= clamp(t / 2, FIRST_MOVING_SECONDS, MOVING_PARTS_SECONDS))
      );
    }

    // A move that only these lines tell of must be known before the user's limit is up.
    const isNearLimit = t - (signs.movedAt ?? signs.countedAt) < 2 * this.#limitSeconds;
    const longest = Math.min(MOST_PARTS_SECONDS, isNearLimit ? this.#limitSeconds / 4 : Infinity);
    if (saved <= 0) return saved > -CREDIT_BYTES && since >= longest;
    if (!last || last.t - signs.countedAt < pause) return true;
    const gap = clamp(still * GAP_SHARE, pause, longest);
    const isNews = (key: 'movedAt' | 'workedAt' | 'printedAt'): boolean =>
      (signs[key] ?? 0) > last.t && last.t - (last[key] ?? 0) >= gap;
    if (since >= gap || isNews('movedAt') || isNews('workedAt') || isNews('printedAt')) return true;
    return signs.wait !== last.wait && since >= pause;
  }

  wrote(t: number, signs: Signs, bytes: number): void {
    this.#budget.spend(bytes);
    this.#last = { ...signs, t };
  }

  #shortestPause(t: number): number {
    const pause = clamp(t * AGE_SHARE, LEAST_PARTS_SECONDS, MOST_PARTS_SECONDS / 2);
    return Math.min(pause, this.#limitSeconds / 4);
  }
}
