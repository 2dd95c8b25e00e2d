/** One loop of a command, through all its rounds. */
import { Estimator } from '../estimate/eta.ts';
import { NO_ESTIMATE, type Estimate } from '../estimate/projection.ts';
import type { Line } from '../log/schema.ts';
import type { Progress } from '../snapshot/progress.ts';

export type CountLine = Line<'progress'> & { done: number };

/** A bar with such a name makes the job ready, and is not its work. */
const SETS_UP =
  /^(down|up)?loading|^(fetching|resolving|extracting|casting|tokeniz|running tokenizer|capturing|sanity)|^generating \w+ split|^(map|filter)( \(|$)/i;

/** Counts that overlap by more than this have run side by side. */
export const OVERLAP_SECONDS = 0.5;
/** The wrapper learns of a change this much later. */
const [LAG_SECONDS, RUN_LAG_SECONDS] = [0.3, 1.1];

export const setsUp = ({ name, source }: CountLine): boolean =>
  source === 'bar' && SETS_UP.test(name ?? '');

export class CountSeries {
  line: CountLine;
  /** That of the whole job where the number of rounds is known, and otherwise that of the round. */
  done = 0;
  total: number | null = null;
  /** When `done` last changed, on the log's clock. */
  movedAt = 0;
  /** Of its latest round, up to its last change. */
  seconds = 0;

  private estimator: Estimator | null = new Estimator();
  private endRate: number | null = null;
  /** Over all rounds, which is what has a pace. */
  private gained = 0;
  private began = 0;
  private awakeMovedAt = 0;
  /** Of the first round: every round is counted as that long, so that the total holds still. */
  private stepsARound: number | null = null;
  private lastRoundsSteps = 0;
  /** How often it has begun its known rounds, as each fold of a training does. */
  private passes = 1;
  private isNew = true;
  private isInFractions = false;

  /** A thawed one is made with no line, and then given its fields. */
  constructor(line = {} as CountLine) {
    this.line = line;
    this.stepsARound = line.total ?? null;
  }

  get hasRoundsLeft(): boolean {
    return !!this.line.rounds && this.done < (this.total ?? 0);
  }

  /** `awake` turns a time of the log's into one that leaves out time spent suspended. */
  take(line: CountLine, awake: (t: number) => number): void {
    const [before, isNew] = [this.line, this.isNew];
    const isNewRound = isNew || line.bar !== before.bar;
    const isNewPass = !!line.rounds && (line.round ?? 0) < (before.round ?? 0);
    const goesOn = !isNew && !isNewPass && (line.rounds ? !!before.rounds : !isNewRound);
    if (isNewRound) this.began = line.began ?? line.t;
    if (isNewRound && !isNew) this.lastRoundsSteps = before.done;
    if (isNewPass) this.passes++;
    [this.line, this.isNew] = [line, false];
    const isPrintedStep = line.source === 'printed' && line.unit === 'steps' && !line.rounds;
    this.isInFractions ||=
      ((line.total ?? 0) % 1 > 0 && line.unit !== 'seconds') ||
      (isPrintedStep && line.done % 1 > 0);
    // One that has run beside the last did its work in that one's time.
    const hasRunBeside = !isNew && this.began < this.movedAt - OVERLAP_SECONDS;

    const from = goesOn
      ? this.done
      : this.#doneAt(hasRunBeside ? line.done : (line.initial ?? (isNew ? line.done : 0)));
    this.done = Math.max(from, this.#doneAt(line.done));
    this.total = line.rounds ? line.rounds * (this.stepsARound ?? 1) : line.total;
    if (isNew) {
      [this.gained, this.movedAt] = [from, this.began];
      // A printed count is first seen when it has already moved.
      const hasMoved = line.initial === null && line.done > 0 && line.source === 'printed';
      if (hasMoved) this.estimator?.add(awake(this.began), 0);
      this.estimator?.add(awake(this.began), from);
    }
    if (this.done === from) return;
    this.gained += this.done - from;
    this.movedAt = Math.max(this.movedAt, Math.min(line.t, line.movedAt ?? line.t));
    this.seconds = this.movedAt - this.began;
    this.awakeMovedAt = awake(this.movedAt);
    this.estimator?.add(this.awakeMovedAt, this.gained);
  }

  setWaitAside(): void {
    this.estimator?.setWaitAside();
  }

  /** Ten thousand ended runs stay in memory. */
  end(): void {
    const { initial } = this.line;
    const byOneStep =
      initial !== null && this.seconds > 0 ? (this.done - initial) / this.seconds : 0;
    this.endRate = this.estimator?.overallRate ?? (byOneStep || null);
    this.estimator = null;
  }

  estimate(now: number): Estimate {
    const goal = this.total === null ? null : this.gained + this.total - this.done;
    if (!this.estimator) return { ...NO_ESTIMATE, rate: this.endRate };
    // Until news of a change could have come, its absence is no pause.
    const lag = Math.min(
      Math.max(0, now - this.awakeMovedAt),
      this.line.source === 'run' ? RUN_LAG_SECONDS : LAG_SECONDS,
    );
    const { rate, ...left } = this.estimator.estimate(now - lag, goal);
    const sooner = (seconds: number | null): number | null => seconds && Math.max(0, seconds - lag);
    return {
      rate,
      etaSeconds: sooner(left.etaSeconds),
      etaLowSeconds: sooner(left.etaLowSeconds),
      etaHighSeconds: left.etaHighSeconds,
    };
  }

  /** A fraction is shown only where the program counts in fractions, as of a simulated time. */
  amounts(): Pick<Progress, 'done' | 'total'> {
    const { done, total } = this;
    return this.isInFractions
      ? { done, total }
      : { done: Math.floor(done), total: total && Math.floor(total) };
  }

  facts(): Pick<Progress, 'name' | 'unit' | 'scope' | 'round' | 'epoch' | 'epochs'> {
    const { name, unit, round, rounds, epoch, epochs, stage } = this.line;
    const unknownRound = rounds ? (this.passes > 1 ? this.passes : null) : round;
    const isProgram = !!stage && !setsUp(this.line) && !unknownRound;
    return {
      name: isProgram ? stage : name,
      unit:
        rounds && !this.stepsARound
          ? 'epochs'
          : this.isInFractions && unit === 'steps'
            ? null
            : unit,
      scope: isProgram || setsUp(this.line) ? 'stage' : unknownRound ? 'round' : 'job',
      round: unknownRound,
      epoch: rounds ? round : epoch,
      epochs: rounds ?? epochs,
    };
  }

  #doneAt(steps: number): number {
    const { round, rounds, total } = this.line;
    if (!rounds) return steps;
    const { lastRoundsSteps } = this;
    const share = total
      ? Math.min(1, steps / total)
      : lastRoundsSteps && Math.min(0.999, steps / lastRoundsSteps);
    return Number((((round ?? 1) - 1 + share) * (this.stepsARound ?? 1)).toFixed(4));
  }
}
