/** Makes a count of the steps and the epochs that a program prints, which may be on different lines. */
import { isComplete, roundsThatHold, type Count } from '../count.ts';
import type { PrintedEpochs } from '../rounds.ts';
import { PrintedLoop, type Step } from './printed-loop.ts';

/** What one line says. */
export interface Printed {
  done?: number;
  total?: number;
  epoch?: number;
  epochs?: number;
  unit?: string;
  /** Tells the kinds of line apart, where there are several. */
  form?: string;
  /** "Epoch 3/10" says that an epoch has begun, and "Epoch 3/10: loss 0.3" that it has ended. */
  hasResult: boolean;
}

export const hasResult = (line: string): boolean =>
  /loss|acc|err|score|metric|done|complete|finish|took|\bend/i.test(line);

const MOST_LOOPS = 16;

interface Epoch {
  /** From 1. A fraction, such as 0.35, says how much has been done. */
  number: number;
  hasEnded: boolean;
  first: number;
  began: number;
  /** How often the epochs have begun, as they do for each fold of a training. */
  passes: number;
}

export class PrintedCount {
  count: Count | null = null;
  /** As it was last printed. It is the epoch where no step is. */
  done: number | null = null;
  /** How often a number has changed, and how far the steps have moved in all. */
  moves = 0;
  steps = 0;
  readonly #givenTotal: number | null;
  #total: number | null;
  #epoch: Epoch | null = null;
  #epochs: number | null = null;
  #countsFromZero = false;
  #loops: PrintedLoop[] = [];
  #loop: PrintedLoop | null = null;
  #loopsMade = 0;
  #unit = 'steps';

  constructor(total: number | null) {
    this.#total = this.#givenTotal = total;
  }

  get epochs(): PrintedEpochs | null {
    const [epoch, epochs] = [this.#epoch, this.#epochs];
    if (!epoch || !epochs) return null;
    return { first: epoch.first, count: roundsThatHold(Math.ceil(epoch.number), epochs) };
  }

  get hasSteps(): boolean {
    return this.#loop !== null;
  }

  take(printed: Printed, t: number): void {
    const { done, total, epoch, epochs, form } = printed;
    const before = [this.done, this.#epoch?.number].join();
    this.#epochs = epochs || this.#epochs;
    // A pattern may find its total on another line. Each of `auto`'s forms has its own.
    this.#total = total || (form ? this.#givenTotal : this.#total);
    if (epoch !== undefined) this.#takeEpoch(epoch, done === undefined && printed.hasResult, t);
    if (done !== undefined) this.#takeStep(done, printed, t);
    else if (!this.#loop && epoch !== undefined) this.done = epoch;
    if ([this.done, this.#epoch?.number].join() !== before && (this.done || this.#epoch))
      this.moves++;
    const [old, count] = [this.count, this.#countAt(t)];
    const isSame = old && count?.id === old.id && count.done === old.done;
    this.count = isSame ? { ...count, movedAt: old.movedAt } : count;
  }

  /** The total that goes with `done`. */
  get total(): number | null {
    return this.#loop || !this.#epoch ? this.#total : (this.#epochs ?? this.#givenTotal);
  }

  /** The program has ended well, and so has an epoch that it had begun, or the steps after its last print. */
  finish(t: number): void {
    const [{ count }, loop] = [this, this.#loop];
    if (!count?.total || isComplete(count)) return;
    if (loop?.isNearItsEnd) this.count = { ...count, done: count.total, movedAt: t };
    else if (!loop && !this.#epoch?.hasEnded)
      this.count = { ...count, done: count.done + 1, movedAt: t };
  }

  #takeEpoch(printed: number, hasEnded: boolean, t: number): void {
    this.#countsFromZero ||= printed === 0;
    const before = this.#epoch;
    const isFraction = printed % 1 > 0 || (before?.number ?? 0) % 1 > 0;
    const number = printed + Number(this.#countsFromZero && !isFraction);
    const goesOn = before && (number >= before.number || isFraction);
    this.#epoch = {
      number,
      hasEnded: hasEnded || isFraction || (number === before?.number && before.hasEnded),
      first: before?.first ?? Math.max(1, Math.ceil(number)),
      began: goesOn ? before.began : t,
      passes: (before?.passes ?? 0) + (goesOn ? 0 : 1),
    };
  }

  #takeStep(done: number, { form = '', unit = 'steps', epoch }: Printed, t: number): void {
    const [last, { number = null, hasEnded = false } = {}] = [this.#loop, this.#epoch ?? undefined];
    const isEpochOnLine = epoch !== undefined;
    const underWay =
      number === null
        ? null
        : hasEnded && (!isEpochOnLine || number % 1)
          ? Math.floor(number) + 1
          : number;
    const step: Step = { form, done, total: this.#total, epoch: underWay, isEpochOnLine };
    let loop = this.#loops.find((one) => one.isLike(step)) ?? (last?.mayGoOnTo(step) && last);
    if (!loop) {
      loop = new PrintedLoop(`loop ${++this.#loopsMade}`, step, t);
      this.#loops = [...this.#loops, loop].slice(-MOST_LOOPS);
    }
    this.steps += loop.take(step, loop !== last, t);
    [this.done, this.#loop, this.#unit] = [done, loop, unit];
  }

  #countAt(t: number): Count | null {
    const common = { source: 'printed', name: null, initial: null, movedAt: t } as const;
    const [loop, epoch] = [this.#loop, this.#epoch];
    if (loop) return { ...common, ...loop.count(!!epoch, this.#epochs), unit: this.#unit };
    if (!epoch) return null;
    const number = Math.max(1, Math.ceil(epoch.number));
    const epochs = this.epochs?.count ?? null;
    return {
      ...{ ...common, id: `epochs.${epoch.passes}`, site: 'epochs', began: epoch.began },
      ...{ unit: 'epochs', epoch: number, epochs, round: epoch.passes > 1 ? epoch.passes : null },
      done: epoch.number - Number(!epoch.hasEnded),
      total: epochs ?? this.#givenTotal,
    };
  }
}
