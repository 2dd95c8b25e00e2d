import type { LookLine, PartsLine } from '../log/parts-schema.ts';
import type { Standing } from '../log/ranks-schema.ts';
import { standingOf } from '../ranks/standing.ts';
import type { Sightings } from '../verdict/evidence.ts';
import { isExplained } from '../verdict/durations.ts';
import { isInLongSleep, SAME_MOMENT_SECONDS, sleepKey } from '../waits/classify.ts';
import { helpersAtPrint } from '../waits/helpers.ts';
import type { Gpu, Waits } from '../waits/model.ts';

const MAX_LONG_SLEEPS = 8;
const MAX_PRINTERS = 8;

/** Keeps the latest `parts` and `look` lines, and the little that a verdict needs of earlier ones. */
export class PartHistory implements Sightings {
  parts: PartsLine | null = null;
  look: LookLine | null = null;
  longSleeps: string[] = [];
  workedAt = 0;
  anyWorkedAt = 0;
  explainedAt = 0;
  notComputingAt = 0;
  printedAt = 0;
  unchangedSince = 0;
  /** As it was at the latest line. */
  gpu: Gpu | undefined;
  standing: Standing | null = null;
  private ending = '';
  /** The helper threads that were seen to wake at a print, and then to sleep on. */
  private printers: number[] = [];
  /** The latest line ended in a wait, and none has been passed over since. */
  private wasWaiting = false;
  private awaitedRanks = false;

  take(line: PartsLine, waits: Waits | null, gpu: Gpu | undefined): void {
    const isBetweenSleeps = !!waits && this.#isBetweenSleeps(waits, line);
    this.wasWaiting = !isBetweenSleeps && waits?.end.state === 'waiting';
    this.anyWorkedAt = waits?.anyWorkedAt ?? this.anyWorkedAt;
    if (isBetweenSleeps) return;
    if ((line.movedAt ?? 0) > (this.parts?.t ?? 0)) this.longSleeps = [];
    [this.parts, this.gpu] = [line, gpu];
    this.standing = waits && standingOf(waits);
    if (!waits) return;
    this.#note(waits);
    this.#notePrint(line, waits);
  }

  /** A thread that polls is awake at every print, so a helper that wakes only for them is the likelier source. */
  #notePrint(line: PartsLine, waits: Waits): void {
    const helpers = helpersAtPrint(line, waits);
    const asleep = helpers.filter(({ wokeAt }) => line.t - (wokeAt ?? 0) > 2 * SAME_MOMENT_SECONDS);
    const printers = new Set([...this.printers, ...asleep.map(({ id }) => id)]);
    this.printers = [...printers].slice(-MAX_PRINTERS);
    if (!helpers.some(({ id }) => printers.has(id)))
      this.printedAt = Math.max(this.printedAt, waits.printedAt ?? 0);
  }

  /** A line that catches a polling thread awake for an instant says less than the one before it. */
  #isBetweenSleeps({ end, workedAt }: Waits, { movedAt }: PartsLine): boolean {
    const before = this.parts?.t ?? 0;
    return this.wasWaiting && end.state === 'unknown' && Math.max(workedAt, movedAt ?? 0) <= before;
  }

  #note(waits: Waits): void {
    const { t, state, isUsual, diedOf, end, ends } = waits;
    const ending = diedOf ?? `${state} ${state === 'working' ? isUsual : end.doing}`;
    // A wait began when the work before it ended, which may be well before the line.
    const began = diedOf === null && state !== 'working' ? Math.min(t, waits.workedAt) : t;
    // Once the other ranks have come, the job has moved, though no count may show it.
    if (this.awaitedRanks && end.doing !== 'ranks') this.explainedAt = t;
    this.awaitedRanks =
      end.doing === 'ranks' && t - (end.thread.hereSince ?? t) > SAME_MOMENT_SECONDS;
    if (ending !== this.ending) this.unchangedSince = this.ending || diedOf ? began : 0;
    [this.ending, this.workedAt] = [ending, waits.workedAt];
    if (isExplained(waits)) this.explainedAt = t;
    if (end.doing !== 'computing') this.notComputingAt = t;
    const sleeps = ends.filter((one) => one.doing === 'timer' && isInLongSleep(one, t));
    const keys = new Set([...this.longSleeps, ...sleeps.map(sleepKey)]);
    this.longSleeps = [...keys].slice(-MAX_LONG_SLEEPS);
  }
}
