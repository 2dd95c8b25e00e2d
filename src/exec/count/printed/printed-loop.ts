/** One loop whose steps a program prints, through its rounds. */
import { isComplete, roundsThatHold, type Count } from '../count.ts';

/** Totals this close are those of one loop, whose rounds differ a little. */
const SAME_LOOP = 1.25;
/** Ranks that print out of step take a count back, but not to this share of it. */
const RESTART_SHARE = 0.25;
const LAST_SHARE = 0.1;

export interface Step {
  form: string;
  done: number;
  total: number | null;
  /** The epoch that is under way by what has been printed, and whether this line says so. */
  epoch: number | null;
  isEpochOnLine: boolean;
}

export class PrintedLoop {
  readonly form: string;
  readonly first: number;
  done = 0;
  total: number | null;
  readonly #site: string;
  #round: number;
  #starts = 1;
  #stride = 0;
  #began: number;
  /** Where its steps go on through the epochs: the count at which this epoch began. */
  #epochBegan: number | null = null;

  constructor(site: string, { form, done, total, epoch }: Step, t: number) {
    [this.#site, this.form, this.first, this.total] = [site, form, done, total];
    [this.#round, this.#began] = [epoch ?? 1, t];
  }

  /** Its next print would have come after its end. */
  get isNearItsEnd(): boolean {
    const left = (this.total ?? Infinity) - this.done;
    return (
      left <=
      Math.min(this.#stride, Math.max(Number(this.first === 0), LAST_SHARE * (this.total ?? 0)))
    );
  }

  isLike({ form, total }: Step): boolean {
    const ratio = (this.total ?? 1) / (total ?? 1);
    return form === this.form && Math.max(ratio, 1 / ratio) < SAME_LOOP;
  }

  /** Its total may have grown, as a crawler's does. */
  mayGoOnTo({ form, done }: Step): boolean {
    return form === this.form && done >= this.done && !isComplete(this);
  }

  /** Returns how far it has moved. `wasLeft` is whether another loop has printed since it did. */
  take(step: Step, wasLeft: boolean, t: number): number {
    const { done, total, epoch, isEpochOnLine } = step;
    const isNewEpoch = epoch !== null && epoch !== this.#round;
    const wasAtItsEnd = this.done + Math.max(1, this.first) >= (this.total ?? Infinity);
    const hasFallen =
      done < this.done &&
      (wasLeft ||
        (done <= this.done / 2 && wasAtItsEnd) ||
        Math.max(1, done) <= RESTART_SHARE * this.done);
    if (hasFallen || (done <= this.done && isNewEpoch && (isEpochOnLine || done < this.done))) {
      this.#round = epoch !== null && (isNewEpoch || isEpochOnLine) ? epoch : this.#round + 1;
      [this.done, this.#began, this.#epochBegan] = [0, t, null];
      this.#starts++;
    } else if (isNewEpoch && epoch > this.#round && done > this.done) {
      [this.#round, this.#epochBegan] = [epoch, this.done];
    }
    const gain = Math.max(0, done - this.done);
    [this.done, this.total] = [this.done + gain, total];
    this.#stride = gain || this.#stride;
    return gain;
  }

  count(
    hasEpochs: boolean,
    epochs: number | null,
  ): Omit<Count, 'source' | 'name' | 'unit' | 'initial' | 'movedAt'> {
    const { done, total } = this;
    const [round, starts, epochBegan] = [this.#round, this.#starts, this.#epochBegan];
    const count = {
      id: `${this.#site}.${starts}`,
      site: this.#site,
      began: this.#began,
      done,
      total,
    };
    const rounds = epochs && roundsThatHold(round, epochs);
    if (epochBegan === null) return hasEpochs || starts > 1 ? { ...count, round, rounds } : count;
    if (total || !rounds)
      return { ...count, epoch: round, epochs: rounds, round: starts > 1 ? starts : null };
    return { ...count, id: `${count.id}.${round}`, done: done - epochBegan, round, rounds };
  }
}
