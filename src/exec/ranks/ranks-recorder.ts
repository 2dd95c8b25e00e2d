/** Logs a command's `ranks` lines: at once when calls stand still or go on, and then ever more seldom. */
import { clamp } from '../../core/clamp.ts';
import type { PartsLine } from '../../core/log/parts-schema.ts';
import type { RankFacts } from '../../core/log/ranks-schema.ts';
import type { NewLine } from '../../core/log/schema.ts';
import { isTimeOut } from '../../core/ranks/first-failure.ts';
import { holdupOf } from '../../core/ranks/holdup.ts';
import { isOpen } from '../../core/ranks/meetings.ts';
import type { Holdup } from '../../core/ranks/model.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import { ByteBudget } from '../log/byte-budget.ts';
import { bytesOf, withoutDefaults } from '../log/log-queue.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { logTime } from '../log/clock.ts';
import type { RankWatch } from '../parts/parts-recorder.ts';
import type { SampledProcess } from '../parts/sampled-process.ts';
import { Arrivals } from './arrivals.ts';
import { callsOf, describeRank, familyOf, markRank } from './describe-rank.ts';
import { RankFinder } from './rank-finder.ts';
import { RankTable, type KnownRank, type Raised } from './rank-table.ts';

/** Calls that have stood still this long are logged. */
const STILL_SECONDS = 3;
const [SAVED_BYTES, BYTES_A_SECOND] = [256 << 10, 8];
/** With each such debt, lines wait twice as long. */
const DOUBLING_BYTES = 32 << 10;
const [LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS, GAP_SHARE] = [2, 60, 1 / 8];
/** Once all have been gone this long, the command has gone on to other work. */
const FORGET_SECONDS = 60;
/** After a time-out, a rank that ends this soon after it has left a wait was only on its way out. */
const LEAVING_SECONDS = 10;

interface Job {
  run: Pick<WrittenRun, 'append'>;
  reports: ReportTotals;
  raisedIn(pid: number): Raised | null;
  now(): number;
}

export class RanksRecorder implements RankWatch {
  readonly table: RankTable;
  readonly #job: Job;
  readonly #finder: RankFinder;
  readonly #arrivals: Arrivals;
  readonly #budget = new ByteBudget(SAVED_BYTES);
  readonly #leftWaits = new WeakMap<KnownRank, { standing: RankFacts['standing']; t: number }>();
  #workers = new Map<number, number>();
  #logged = { t: -Infinity, text: JSON.stringify([]), members: '', calls: '' };
  #describedAt = -Infinity;
  /** From then on, a rank's end is our doing or the user's, and says nothing. */
  #isStopping = false;

  constructor(job: Job) {
    this.#job = job;
    this.table = new RankTable(job.reports);
    this.#finder = new RankFinder(job.reports);
    this.#arrivals = new Arrivals(job.reports);
  }

  /** Also for a rank's workers. */
  indexOf(pid: number): number | null {
    return this.table.withPid(pid)?.index ?? this.#workers.get(pid) ?? null;
  }

  get pids(): number[] {
    return [...this.table.all.map(({ pid }) => pid), ...this.#workers.keys()];
  }

  noteStop(isStopping: boolean): void {
    this.#isStopping = isStopping;
  }

  async identify(processes: SampledProcess[]): Promise<void> {
    if (this.#isStopping) return;
    this.#noteEnds();
    const found = await this.#finder.find(processes, this.#orphanedWorkers());
    if (found) this.table.take(found);
    else this.table.clear();
    const workers = new Map<number, number>();
    for (const { stat } of processes) {
      const index = this.#workers.get(stat.pid) ?? workers.get(stat.parent);
      const known = index ?? this.table.withPid(stat.parent)?.index;
      if (known !== undefined && !this.table.withPid(stat.pid)) workers.set(stat.pid, known);
    }
    this.#workers = workers;
  }

  /** Call it several times a second. Returns whether the ranks should be described afresh. */
  poll(processes: SampledProcess[]): boolean {
    const t = this.#job.now();
    this.#budget.earn(t, BYTES_A_SECOND);
    if (this.#isStopping) return false;
    this.#noteEnds();
    const ranks = this.table.all;
    if (ranks.length > 0 && ranks.every(({ facts }) => t - (facts.end?.t ?? t) > FORGET_SECONDS)) {
      if (ranks.every(({ facts }) => !facts.end?.isAlive)) this.#forget();
    }
    this.#job.run.append(this.#arrivals.due(t, this.#living, processes, this.table.count));
    // Counts that no longer hold must leave the log at once, whatever that costs.
    for (const rank of this.#living) {
      const { callsSince } = rank.facts;
      const isOld = callsSince !== null && callsSince !== this.#job.reports.nccl.since(rank.pid);
      if (callsSince === null || isOld)
        Object.assign(rank.facts, callsOf(rank.pid, this.#job.reports, null));
      if (isOld) rank.facts.standing = rank.facts.kernel = null;
      rank.facts.device ??= this.#job.reports.deviceOf(rank.pid);
    }
    const isNews = callsKeyOf(this.table.all) !== this.#logged.calls;
    if (isNews || (this.#membersKey !== this.#logged.members && this.#hasRoom(t))) this.#log(t);
    return this.#isDescriptionDue(t);
  }

  /** Marks the ranks among a line's processes, and logs what has changed. */
  async take(line: PartsLine, stillSince: number, isAsked: boolean): Promise<number[]> {
    const { reports } = this.#job;
    for (const process of line.processes) {
      const rank = this.table.withPid(process.pid);
      if (rank) await markRank(process, rank, reports, line.t);
    }
    const t = (this.#describedAt = this.#job.now());
    const chains = new Map<number, number[]>();
    for (const rank of this.#living) {
      if (familyOf(rank.pid, line.processes).length === 0) continue;
      const callsSince = this.#callsSince(rank, t, isAsked ? 1 : this.#patience);
      const { facts, chain } = describeRank(rank, line, reports, { callsSince, stillSince });
      const { standing } = rank.facts;
      if (standing?.doing === 'ranks') this.#leftWaits.set(rank, { standing, t });
      rank.facts = facts;
      chains.set(rank.index, chain);
    }
    const holdup = this.#holdup(stillSince);
    const isNews = callsKeyOf(this.table.all) !== this.#logged.calls;
    if (isAsked || isNews || this.#hasRoom(t)) this.#log(t);
    return holdup?.culprits.slice(0, 2).flatMap(({ index }) => chains.get(index) ?? []) ?? [];
  }

  /** After the command's exit. Returns what held its ranks up, if it has failed. */
  close(failure: { traceback: string } | null, movedAt: number): Holdup | null {
    const t = this.#job.now();
    if (!this.#isStopping) this.#noteEnds();
    if (failure && !this.#isStopping) this.table.blameSilentRank(failure.traceback);
    for (const { facts } of this.table.all) {
      if (facts.end) facts.end.isAlive = false;
      // A stop begins with a look at the ranks, and what moves after that is only their tidying up.
      if (!this.#isStopping && movedAt > this.#describedAt && facts.callsSince === null)
        facts.standing = null;
    }
    this.#log(t);
    return failure && this.#holdup(0);
  }

  /** For a command whose failure is not that of its ranks. */
  disown(): void {
    this.#forget();
    this.#log(this.#job.now());
  }

  get #living(): KnownRank[] {
    return this.table.all.filter(({ facts }) => !facts.end);
  }

  /** 1 while the log has room. A job that pauses all day must not fill it. */
  get #patience(): number {
    return 2 ** (Math.max(0, -this.#budget.saved) / DOUBLING_BYTES);
  }

  get #membersKey(): string {
    const keyOf = ({ pid, facts }: KnownRank): unknown[] => [
      ...[pid, facts.device?.name],
      facts.communicators.map(({ id }) => id),
    ];
    return JSON.stringify(this.table.all.map(keyOf));
  }

  #forget(): void {
    this.table.clear();
    this.#finder.forget();
  }

  #orphanedWorkers(): Set<number> {
    const ended = new Set(this.table.all.flatMap(({ index, facts }) => (facts.end ? index : [])));
    return new Set([...this.#workers].flatMap(([pid, index]) => (ended.has(index) ? pid : [])));
  }

  #noteEnds(): void {
    const { reports, raisedIn } = this.#job;
    const living = this.#living;
    this.table.noteEnds(this.#job.now(), raisedIn);
    // The launcher may stop a rank that has timed out too, before it can tell of that.
    const timeOut = this.table.all.find(({ facts }) => isTimeOut(facts.end?.exception ?? null));
    for (const rank of timeOut ? this.table.all : []) {
      const [{ end }, wait] = [rank.facts, this.#leftWaits.get(rank)];
      if (end && wait && end.t - wait.t < LEAVING_SECONDS) rank.facts.standing = wait.standing;
    }
    // A process's last report has its final counts.
    for (const { pid, facts } of living.filter((one) => one.facts.end)) {
      if (reports.nccl.since(pid) !== null)
        Object.assign(facts, callsOf(pid, reports, reports.nccl.since(pid)));
    }
  }

  #hasRoom(t: number): boolean {
    const gap = this.#budget.saved > 0 ? 1 : (LONGEST_GAP_SECONDS / 2) * this.#patience;
    return t - this.#logged.t >= gap;
  }

  #callsSince({ pid, facts }: KnownRank, t: number, patience: number): number | null {
    const since = this.#job.reports.nccl.since(pid);
    const isLong = since !== null && t - since >= STILL_SECONDS * patience;
    return isLong || since === facts.callsSince ? since : null;
  }

  #isDescriptionDue(t: number): boolean {
    const living = this.#living;
    const times = living.map((rank) => this.#callsSince(rank, t, this.#patience));
    if (living.some(({ facts }, at) => facts.callsSince !== times[at])) return true;
    // Ranks that make no call for hours, and are in none, are no news.
    const isInJob = this.table.all.length < this.table.count;
    if (!isInJob && !living.some(({ pid }) => this.#job.reports.nccl.isStuck(pid))) return false;
    const age = t - Math.max(...times.map((since) => since ?? -Infinity));
    const gap = clamp(age * GAP_SHARE, LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS);
    return age < Infinity && t - this.#describedAt >= gap * this.#patience;
  }

  #holdup(stillSince: number): Holdup | null {
    const ranks = this.table.all.map(({ facts }) => ({ ...facts, stillSince }));
    return holdupOf(ranks, this.table.count);
  }

  #log(t: number): void {
    const { all, count, node } = this.table;
    const ranks = all.length < count ? all.map(({ facts }) => facts) : withoutIdleCalls(all);
    const text = JSON.stringify(ranks);
    const before = this.#logged;
    this.#logged = { ...before, text, members: this.#membersKey, calls: callsKeyOf(all) };
    if (text === before.text) return;
    const line: NewLine = withoutDefaults({ type: 'ranks', t: logTime(t), count, node, ranks });
    this.#logged.t = t;
    this.#budget.spend(bytesOf(line));
    this.#job.run.append([line]);
  }
}

const callsKeyOf = (ranks: KnownRank[]): string =>
  JSON.stringify(
    ranks.flatMap(({ index, facts: { callsSince, end } }) =>
      callsSince === null && !end ? [] : [index, callsSince, end],
    ),
  );

/** With every rank in view, a communicator on which all calls have ended explains nothing. */
function withoutIdleCalls(ranks: KnownRank[]): RankFacts[] {
  const busy = new Set(
    ranks
      .flatMap(({ facts }) => facts.communicators)
      .filter(isOpen)
      .map(({ id }) => id),
  );
  return ranks.map(({ facts }) => ({
    ...facts,
    communicators: facts.communicators.filter(({ id }) => busy.has(id)),
  }));
}
