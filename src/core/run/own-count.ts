/** Judges which of a command's own counts is the job's: the one that takes longest. */
import { NO_ESTIMATE, type Estimate } from '../estimate/projection.ts';
import { percentOf } from '../log/count.ts';
import type { Line } from '../log/schema.ts';
import type { Progress } from '../snapshot/progress.ts';
import { CountSeries, setsUp, type CountLine } from './count-series.ts';

/** A job whose count has ended, and which goes on for longer than this, has more to do than we know. */
const WINDING_UP_SECONDS = 5;
/** A count that has lasted no longer than this was not the job's work. */
const BRIEF_SECONDS = 2;
/** A loop whose known rounds are not over is given up only after many rounds' time. */
const [PATIENCE_ROUNDS, PATIENCE_SECONDS] = [10, 60];

const PARTS = 1e12;

const shareOf = (done: number, total: number | null, hasEnded: boolean): number | null =>
  total ? percentOf(BigInt(Math.round((done / total) * PARTS)), BigInt(PARTS), hasEnded) : null;

export interface Figures {
  progress: Progress;
  /** These two are the whole job's, and unknown where the count is only a part of it. */
  percent: number | null;
  estimate: Estimate;
}

export class OwnCount {
  main: CountSeries | null = null;
  /** A shorter count that runs while the main one does not, such as validation's. */
  private beside: CountLine | null = null;
  private closedAt: number | null = null;

  take(line: Line<'progress'>, awake: (t: number) => number): void {
    this.beside = null;
    if (line.bar === null || line.done === null) return void (this.closedAt ??= line.t);
    const count = line as CountLine;
    const before = this.main?.line;
    const isMain = count.site ? count.site === before?.site : count.bar === before?.bar;
    if (!isMain && this.main && !outlasts(count, this.main)) {
      [this.beside, this.closedAt] = [count, this.closedAt ?? line.t];
      return;
    }
    // Once its rounds are known, it is counted anew, as the whole job.
    if (!isMain || !this.main || !!count.rounds !== !!before?.rounds)
      this.main = new CountSeries(count);
    this.main.take(count, awake);
    this.closedAt = null;
  }

  /** `now` is `t` without the time spent suspended. */
  figures(t: number, now: number, outcome: Line<'end'>['outcome'] | null): Figures | null {
    const { main, beside } = this;
    if (!main) return null;
    const { done, total, movedAt } = main;
    const facts = main.facts();
    const isComplete = total !== null && done >= total;
    const isClosed = this.closedAt !== null && !main.hasRoundsLeft;
    const overSince = isComplete ? movedAt : isClosed ? this.closedAt : null;
    const isOver = overSince !== null && t - overSince > WINDING_UP_SECONDS;
    const estimate = isOver && !outcome ? NO_ESTIMATE : main.estimate(now);
    const percent = shareOf(done, total, !!outcome || isOver);
    const isWhole = outcome
      ? facts.scope === 'job' || (outcome === 'done' && isComplete)
      : facts.scope === 'job' && !isOver;
    return {
      percent: isWhole ? percent : null,
      estimate: isWhole && !isClosed ? estimate : NO_ESTIMATE,
      progress: {
        ...{ ...facts, ...main.amounts(), percent },
        source: main.line.source,
        isOpen: !outcome && this.closedAt === null,
        rate: estimate.rate,
        etaSeconds: isClosed ? null : estimate.etaSeconds,
        stillSeconds: outcome ? null : Math.max(0, Math.round(1000 * (t - movedAt)) / 1000),
        beside: outcome
          ? null
          : beside && { name: beside.name, percent: shareOf(beside.done, beside.total, false) },
      },
    };
  }
}

function outlasts(line: CountLine, main: CountSeries): boolean {
  const { t, done, total, initial, began, movedAt, source, site } = line;
  // A log with no sites says too little to compare by.
  if (!site || setsUp(main.line)) return true;
  if (main.line.stage && main.line.stage !== line.stage) return true;
  if (setsUp(line)) return false;
  const length = main.hasRoundsLeft
    ? PATIENCE_ROUNDS * main.seconds + PATIENCE_SECONDS
    : main.seconds;
  if (
    !main.hasRoundsLeft &&
    (source === 'fit' || (length < BRIEF_SECONDS && (!main.line.round || !line.round)))
  )
    return true;
  const [age, gain] = [(movedAt ?? t) - (began ?? t), done - (initial ?? 0)];
  const left = total && gain > 0 && age > BRIEF_SECONDS ? ((total - done) * age) / gain : 0;
  return t - main.movedAt + left > Math.max(length, BRIEF_SECONDS) && age + left > length / 2;
}
