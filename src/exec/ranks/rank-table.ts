/** The ranks of a command's latest launch, and how each has ended. */
import type { Rank } from '../../core/jobs/job.ts';
import type { Place, RankFacts } from '../../core/log/ranks-schema.ts';
import { maskedText } from '../../core/log/text.ts';
import { followsAnother } from '../../core/ranks/first-failure.ts';
import { exceptionIn, raisedAt } from '../../core/waits/libraries.ts';
import { readStatSync } from '../../system/proc-stat.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import type { FoundRank } from './rank-finder.ts';

const MAX_EXCEPTION = 500;
/** A launcher stops the other ranks only once it has seen the first one go. */
const CLEARLY_FIRST_SECONDS = 0.02;
/** torchrun and multiprocessing.spawn name the rank that they saw fail first. */
const ROOT_CAUSE = /Root Cause[^]*?exitcode *: (-?\d+) \(pid: (\d+)\)/;
const NTH_SPAWNED = /Process(?:Raised|Exited)Exception:[\s-]*process (\d+) terminated/i;
const BLAMES_A_PROCESS = /ProcessExitedException|ProcessRaisedException|ChildFailedError/;

export interface KnownRank extends FoundRank {
  /** As of its latest description. */
  facts: RankFacts;
  /** Of the exception that ended it. */
  traceback: string | null;
}

export interface Raised {
  traceback: string;
  t: number;
}

const NOTHING_KNOWN = { device: null, standing: null, callsSince: null, kernel: null, end: null };
const NO_FAILURE = { exitCode: null, exception: null, place: null, wasKilled: false };

export class RankTable {
  readonly #reports: ReportTotals;
  #ranks = new Map<number, KnownRank>();

  constructor(reports: ReportTotals) {
    this.#reports = reports;
  }

  get all(): KnownRank[] {
    return [...this.#ranks.values()].sort((a, b) => a.index - b.index);
  }

  get count(): number {
    return this.all[0]?.count ?? 0;
  }

  get node(): Rank | null {
    return this.all[0]?.node ?? null;
  }

  withPid(pid: number): KnownRank | undefined {
    return this.all.find((one) => one.pid === pid);
  }

  clear(): void {
    this.#ranks.clear();
  }

  take(found: FoundRank[]): void {
    for (const rank of found) {
      const known = this.#ranks.get(rank.index);
      const hasExited = !!known?.facts.end && !known.facts.end.isAlive;
      // What is left of a rank that has ended is no new launch, and an exiting process loses weight.
      if (known && known.pid !== rank.pid && rank.weight === 0 && known.weight > 0) continue;
      if (known?.pid === rank.pid && known.count === rank.count) {
        Object.assign(known, rank, { weight: Math.max(known.weight, rank.weight) });
        continue;
      }
      if (hasExited || rank.count !== this.count) this.clear();
      for (const [index, other] of this.#ranks)
        if (other.pid === rank.pid) this.#ranks.delete(index);
      const facts = { ...NOTHING_KNOWN, index: rank.index, pid: rank.pid, communicators: [] };
      this.#ranks.set(rank.index, { ...rank, facts, traceback: null });
    }
  }

  /** Returns whether any rank's end is news. `raisedIn` gives a process's uncaught exception. */
  noteEnds(t: number, raisedIn: (pid: number) => Raised | null): boolean {
    let isNews = false;
    for (const rank of this.#ranks.values()) {
      const { pid, facts } = rank;
      const exit = this.#reports.exitOf(pid);
      const hasGone = (facts.end && !facts.end.isAlive) || (readStatSync(pid)?.isZombie ?? true);
      const raised = rank.traceback ? null : raisedIn(pid);
      if (!hasGone && !raised && !facts.end) continue;
      const before = JSON.stringify(facts.end);
      const end = (facts.end ??= { ...NO_FAILURE, t: exit?.t ?? t, isAlive: true });
      end.isAlive = !hasGone;
      end.exitCode ??= exit?.code ?? null;
      if (raised) {
        rank.traceback = raised.traceback;
        end.t = Math.min(end.t, raised.t);
        Object.assign(end, failureIn(raised.traceback));
      }
      isNews ||= JSON.stringify(end) !== before;
    }
    return isNews;
  }

  /** For a command that has failed with this traceback, or with none: marks a rank that left no word. */
  blameSilentRank(traceback: string): void {
    const ended = this.all.flatMap((rank) =>
      rank.facts.end ? { ...rank, end: rank.facts.end } : [],
    );
    const [, code, pid] = ROOT_CAUSE.exec(traceback) ?? [];
    const [first, second] = ended.sort((a, b) => a.end.t - b.end.t);
    const isClearlyFirst =
      !!first &&
      !!this.#reports.exitOf(first.pid) &&
      (second?.end.t ?? 0) - first.end.t >= CLEARLY_FIRST_SECONDS &&
      (!traceback || BLAMES_A_PROCESS.test(traceback));
    const hasOwnFailure = ended.some(({ end }) => end.exception && !followsAnother(end.exception));
    const spawned = this.all.toSorted((a, b) => a.pid - b.pid)[
      Number(NTH_SPAWNED.exec(traceback)?.[1])
    ];
    const named = ended.find((one) => one.pid === (spawned?.pid ?? Number(pid)));
    const { end } = named ?? (isClearlyFirst ? first : {});
    if (!end || end.exception || hasOwnFailure) return;
    if (Number(code) > 0) end.exitCode = Number(code);
    end.wasKilled = end.exitCode === null;
    // The launcher's word counts for more than the order in which we saw them go.
    end.t = Math.min(end.t, first?.end.t ?? end.t);
    if (traceback.includes('ProcessRaisedException')) Object.assign(end, failureIn(traceback));
  }
}

function failureIn(traceback: string): { exception: string; place: Place | null } {
  const frame = raisedAt(traceback);
  return {
    exception: maskedText(exceptionIn(traceback), MAX_EXCEPTION),
    place: frame && { file: frame.file, line: frame.line, function: frame.function },
  };
}
