/** Logs why the job's GPU is idle: `idle` lines for the answer, and `usage` lines for the chart. */
import { clamp } from '../../core/clamp.ts';
import { entriesOf, needsCloseSampling, sharesOf, summaryOf } from '../../core/idle/causes.ts';
import { Ledger } from '../../core/idle/ledger.ts';
import { Tally } from '../../core/idle/tally.ts';
import { TICK_SECONDS } from '../../core/log/protocol.ts';
import type { NewLine } from '../../core/log/schema.ts';
import type { IdleLine } from '../../core/log/usage-schema.ts';
import { ByteBudget } from '../log/byte-budget.ts';
import { bytesOf } from '../log/log-queue.ts';
import type { Part } from './job-ticks.ts';
import { SourceTexts } from './source-texts.ts';

/** A shorter time tells nothing of what holds a job back. */
const ENOUGH_SECONDS = 2;
const [LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS, LINES_AN_AGE] = [2, 60, 60];
/** The idle lines' share of the log. Beyond it, one is written only if the answer has changed. */
const [SAVED_BYTES, BYTES_A_SECOND] = [256 << 10, 4];
const CHANGED_SHARE = 0.05;

export interface TickFacts {
  parts: Part[];
  hasLaunched: boolean;
  hasMoved: boolean;
  steps: number;
}

export class IdleRecorder {
  /** The samplers may take fewer samples. */
  isRoughEnough = false;
  readonly texts = new SourceTexts();
  readonly #ledger = new Ledger();
  readonly #budget = new ByteBudget(SAVED_BYTES);
  #stretch = { since: 0, tally: new Tally() };
  #logged: IdleLine | null = null;

  get mayBeStarting(): boolean {
    return this.#ledger.mayBeStarting;
  }

  take(tick: number, { parts, hasLaunched, hasMoved, steps }: TickFacts): void {
    const isUsed = parts.some(({ mark }) => !['nothing', 'copy', 'pageable'].includes(mark));
    const second = this.#ledger.open(tick, { hasLaunched, hasMoved, isUsed });
    for (const tally of [second, this.#stretch.tally]) {
      tally.steps += steps;
      for (const { position, mark, weight, workers, launches, waits } of parts) {
        const { place = null, doing = null } = position ?? {};
        const named = mark === 'collective' ? 'ranks' : doing === 'importing' ? null : doing;
        tally.launches += launches * weight;
        tally.waits += waits * weight;
        if (doing === 'importing' && mark === 'nothing') tally.importing += weight;
        else tally.take({ place, doing: named, isPython: !!position }, mark, weight, workers);
      }
    }
    for (const { position, foundAt } of parts)
      if (position?.place) this.texts.want(position.place.file, foundAt);
  }

  /** `t` is the time of the latest tick that was taken. */
  due(t: number, occasion: 'routine' | 'asked' | 'last'): NewLine[] {
    const gap = clamp(t / LINES_AN_AGE, LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS);
    if (occasion === 'routine' && t - this.#stretch.since < gap) return [];
    const recent = this.#ledger.recent();
    this.isRoughEnough = !needsCloseSampling(recent, this.texts.textOf);
    const idle = this.#idleLine(t, occasion === 'last' ? this.#ledger.whole() : recent);
    const isWanted = idle && (occasion !== 'routine' || this.#isWorthItsBytes(idle));
    if (isWanted) this.#logged = idle;
    return [
      ...this.#usageLine(t, recent),
      ...(isWanted ? [{ type: 'idle', ...idle } as const] : []),
    ];
  }

  #usageLine(t: number, evidence: Tally): NewLine[] {
    const { since, tally } = this.#stretch;
    if (t - since < LEAST_GAP_SECONDS / 2) return [];
    this.#stretch = { since: t, tally: new Tally() };
    if ((tally.ticks + tally.importing) * TICK_SECONDS < (t - since) / 2) return [];
    return [{ type: 'usage', t, since, shares: sharesOf(tally, evidence, this.texts.textOf) }];
  }

  /** Null while there is nothing to say, and no earlier answer to take back. */
  #idleLine(t: number, tally: Tally): IdleLine | null {
    const { startUp } = this.#ledger;
    const ticks = startUp.ticks + startUp.importing;
    const isEnough = tally.ticks * TICK_SECONDS >= ENOUGH_SECONDS;
    if (!isEnough && !this.#logged) return null;
    const [most = null] = entriesOf(startUp, this.texts.textOf, ticks);
    const seconds = Math.round(ticks * TICK_SECONDS);
    return {
      ...{ t, ...summaryOf(isEnough ? tally : new Tally(), this.texts.textOf) },
      startUp: seconds > 0 ? { seconds, most } : null,
    };
  }

  #isWorthItsBytes(line: IdleLine): boolean {
    const [before, [top], [topBefore]] = [this.#logged, line.entries, this.#logged?.entries ?? []];
    const hasChanged =
      Math.abs(line.share - (before?.share ?? 0)) > CHANGED_SHARE ||
      (top?.line !== topBefore?.line &&
        Math.abs((top?.share ?? 0) - (topBefore?.share ?? 0)) > CHANGED_SHARE);
    this.#budget.earn(line.t, BYTES_A_SECOND);
    if (this.#budget.saved < (hasChanged ? -SAVED_BYTES : 0)) return false;
    this.#budget.spend(bytesOf({ type: 'idle', ...line }));
    return true;
  }
}
