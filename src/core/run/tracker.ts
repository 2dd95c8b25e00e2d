import { OWN_COUNT_UNIT } from '../log/activity-schema.ts';
import { NO_ESTIMATE, type Estimate } from '../estimate/projection.ts';
import { overallRate } from '../estimate/start-up.ts';
import { hintFor } from '../gpu/cuda-errors.ts';
import { jobOf, rankOf, type JobStatus } from '../jobs/job.ts';
import { inFineParts, percentOf, toJsonCount } from '../log/count.ts';
import { LOG_FORMAT, MAX_NOTES, MAX_RESULTS } from '../log/protocol.ts';
import type { BrokenLine, Line, ParsedLine } from '../log/schema.ts';
import { plainText } from '../log/text.ts';
import { waitedSeconds } from '../ranks/holdup.ts';
import { unfinishedBlocks } from '../snapshot/blocks.ts';
import { idIn, type LastSeen, type Snapshot } from '../snapshot/snapshot.ts';
import type { Evidence } from '../verdict/evidence.ts';
import { standstillOf, type Standstill } from '../verdict/standstill.ts';
import type { RunState } from '../verdict/state.ts';
import { formatCount } from '../words/format.ts';
import { asRanks, type RanksOfRun } from './as-ranks.ts';
import type { Outlook } from './converging.ts';
import { EvidenceKeeper, type Circumstances } from './evidence-keeper.ts';
import { GpuUse } from './gpu-use.ts';
import { KernelNames } from './kernel-names.ts';
import { FirstAndLatest, RecentValues } from './kept.ts';
import { MemoryTrend } from './memory-trend.ts';
import type { Motion } from './motion.ts';
import { OwnCount } from './own-count.ts';
import { RankHistory } from './rank-history.ts';
import { ranksViewOf } from './ranks-view.ts';
import { inMilliseconds, lastSeenAtEnd, lastSeenOf, stillnessOf, withHoldup } from './stillness.ts';
import { Values } from './values.ts';

/** What a log cannot say of itself. */
export interface Observation {
  lost: boolean;
  /** The log is a copy, so it has no writer, and is no part of a job. */
  isCopy?: boolean;
  /** It is lost, and its writer left word of a SIGTERM. */
  terminated?: boolean;
  cancelRequested: boolean;
  canForceStop: boolean;
  /** Where the writer's process is known to be there. */
  silentSeconds?: number;
  /** That process uses the CPU while it is silent. */
  isBusy?: boolean;
  suspended?: boolean;
  /** The link to the log's machine is down. */
  disconnected?: boolean;
  place?: string | null;
  schedule?: JobStatus | null;
}

/** For a log that is read as a recording. */
export const UNOBSERVED: Observation = { lost: false, cancelRequested: false, canForceStop: false };

const FIRST_WARNINGS = 3;
const TERMINATED = { code: null, name: 'SIGTERM', message: 'It was ended by SIGTERM.' };
const ENDS_WHERE_TAKEN =
  'This is a copy of a log, and it ends where the copy was taken. The job itself may have gone on.';
const THINNED = 'This copy was thinned to fit into a report, so it has fewer samples than the log.';
const RAN_BACKWARDS = 'The count ran backwards in this log. The latest one is shown.';

const isPastEstimating = (still: Standstill | null): boolean =>
  !!still && (still.isStall || still.cause === 'silent' || still.cause === 'suspended');

/** Whether two start lines are those of one run. */
export const isSameStart = (a: Line<'start'>, b: Line<'start'>): boolean =>
  a.startedAt === b.startedAt && a.pid === b.pid && a.name === b.name;

/** Folds a log's lines into the run's present state. */
export class RunTracker {
  readonly id: string;
  start: Line<'start'> | null = null;
  end: Line<'end'> | null = null;
  /** Why this file is not a run that we can show. */
  problem: string | null = null;
  /** It begins in mid-run, as a truncated log does until its writer starts it again. */
  headless = false;
  t = 0;
  done = 0n;
  /** What was rounded off `done`. */
  doneFraction = 0;
  total: bigint | null = null;
  totalFraction = 0;
  /** Ticks are being missed, so the count is unknown. */
  unseen = false;
  blocks: Line<'blocks'> | null = null;
  phase: Line<'phase'> | null = null;
  ownCount: OwnCount | null = null;

  skippedLines = 0;

  /** The count's first change, which may hold the work of a run that this one resumes. */
  private firstChange: { t: number; gain: number } | null = null;
  private device: Line<'device'> | null = null;
  private gpuUse: GpuUse | null = null;
  /** Dropped at the end: ten thousand ended runs stay in memory. */
  private keeper: EvidenceKeeper | null = null;
  private lastSeen: LastSeen | null = null;
  private memory: MemoryTrend | null = null;
  private values: Values | null = null;
  private ranks: RankHistory | null = null;
  private names: KernelNames | null = null;
  private traceback: string | null = null;
  private cancelSeen = false;
  private sampled = false;
  private ranBackwards = false;
  // Made when they are first needed, as most logs have none.
  private notes: FirstAndLatest | null = null;
  private warnings: FirstAndLatest | null = null;
  private results: RecentValues<number | string | null> | null = null;

  constructor(id: string) {
    this.id = id;
  }

  get motion(): Motion | null {
    return this.keeper?.motion ?? null;
  }

  /** Nothing more will come of this log. */
  get settled(): boolean {
    return this.end !== null || (this.problem !== null && !this.headless);
  }

  take(line: ParsedLine, lineNumber = 0): void {
    if (this.settled || line.type === 'ignored') return;
    if (line.type !== 'broken' && line.flaws) {
      for (const flaw of line.flaws)
        this.#warn(`A field of line ${lineNumber} was left out: ${flaw}.`);
    }
    if (!this.start) return this.#takeFirst(line, lineNumber);
    switch (line.type) {
      case 'sample':
        return this.#advance(line.t, line.done, line.fraction);
      case 'end':
        if (line.done !== null) this.#advance(line.t ?? this.t, line.done, line.fraction);
        this.t = Math.max(this.t, line.t ?? 0);
        this.end = line;
        if (line.outcome !== 'done') this.lastSeen = lastSeenAtEnd(this.#lastSeen(), line);
        this.keeper = null;
        this.memory?.end();
        this.ownCount?.main?.end();
        return;
      case 'device':
        this.device = line;
        return;
      case 'total':
        return this.#setTotal(line);
      case 'phase':
        // After trouble with the disk, a writer repeats its latest lines.
        if (line.t === this.phase?.t && line.name === this.phase.name) return;
        this.phase = line;
        return this.keeper?.take(line);
      case 'blocks':
        this.blocks = line;
        return;
      case 'name':
        return (this.names ??= new KernelNames()).take(line);
      case 'ranks':
        (this.ranks ??= new RankHistory()).line = line;
        return;
      case 'arrivals':
        return (this.ranks ??= new RankHistory()).takeArrivals(line);
      case 'activity':
        this.names?.fillIn(line);
        this.keeper?.take(line);
        (this.gpuUse ??= new GpuUse()).take(line);
        this.unseen = line.unseen !== null && this.start.unit !== OWN_COUNT_UNIT;
        this.t = Math.max(this.t, line.t);
        return;
      case 'kernels':
        this.names?.fillIn(line);
        (this.gpuUse ??= new GpuUse()).table = line;
        return;
      case 'idle':
        (this.gpuUse ??= new GpuUse()).idle = line;
        return;
      case 'memory':
        return (this.memory ??= new MemoryTrend()).take(line);
      case 'flight':
      case 'hold':
      case 'look':
        return this.keeper?.take(line);
      case 'parts':
        return this.#takeParts(line);
      case 'goal':
        return (this.values ??= new Values()).setGoal(line);
      case 'value':
        if ((this.values ??= new Values()).take(line)) this.keeper?.takeMove(line.t);
        return;
      case 'progress':
        (this.ownCount ??= new OwnCount()).take(line, (t) => this.#awakeAt(t));
        return this.keeper?.take(line);
      case 'inner':
        return this.keeper?.takeMove(line.t);
      case 'sensors':
      case 'usage':
        return;
      case 'traceback':
        this.traceback = line.text || null;
        return;
      case 'cancel':
        this.cancelSeen = true;
        return;
      case 'blind':
        this.unseen = true;
        return this.#note(line.message);
      case 'thinned':
        return this.#note(THINNED);
      case 'note':
        return this.#note(line.message);
      case 'result':
        return (this.results ??= new RecentValues(MAX_RESULTS)).set(line.name, line.value);
      case 'pause':
        return this.motion?.pause();
      case 'start':
        if (isSameStart(line, this.start)) return;
        return this.#skip(lineNumber, 'it is a second start line, and each run needs its own file');
      case 'broken':
        return this.#skip(lineNumber, line.flaw);
    }
  }

  /** When its count stopped, if by the log alone it is stalled. */
  get stalledSince(): number | null {
    const evidence = this.#evidence(UNOBSERVED);
    return this.keeper && evidence && standstillOf(evidence)?.isStall
      ? this.keeper.stillSince
      : null;
  }

  snapshot(seen: Observation): Snapshot {
    const { start, end, total, motion, blocks } = this;
    const evidence = seen.lost || seen.disconnected ? null : this.#evidence(seen);
    const still = evidence && standstillOf(evidence);
    const stillness =
      evidence && still && stillnessOf(still, evidence, seen.place ?? null, this.traceback);
    const state = this.#state(seen, !!still?.isStall);
    // A run that ended without ever giving a count did not get as far as counting.
    const began = start !== null && (this.sampled || !end);
    const counted = began && !this.unseen;
    const { converging = null, latest = [], alarms = [] } = this.values ?? {};
    const outlook = converging?.outlook(this.t) ?? null;
    const own = this.ownCount?.figures(this.t, this.#awakeAt(this.t), end?.outcome ?? null) ?? null;
    const isMoving = state === 'running' && !still;
    const hasOutlook = state === 'running' && !isPastEstimating(still);
    const byCount = this.#estimate(state, counted, still, outlook);
    const estimate = own
      ? { ...(hasOutlook ? own.estimate : NO_ESTIMATE), rate: byCount.rate }
      : byCount;
    const { env = null, host = null, startedAt = null } = start ?? {};
    const isCopy = !!seen.isCopy;
    const schedule = isCopy ? null : (seen.schedule ?? null);
    const error = end
      ? (this.gpuUse?.errorOf(end, this.traceback) ?? end.error)
      : state === 'failed'
        ? TERMINATED
        : null;
    const percent = own ? own.percent : this.#percent(counted, outlook);
    const ranks = this.#ranksView(state, evidence, !!still);
    const lastSeen = withHoldup(seen.lost && !end ? this.#lastSeen() : this.lastSeen, ranks);
    return {
      id: this.id,
      name: start?.name ?? plainText(this.id, 200),
      state,
      backend: this.device?.backend ?? start?.backend ?? null,
      device: this.device?.name ?? null,
      deviceUuid: this.device?.uuid ?? null,
      host,
      pid: start?.pid ?? null,
      startedAt,
      unit: start?.unit ?? null,
      phase: this.phase?.name ?? null,
      done: counted ? toJsonCount(this.done) : null,
      total: total === null ? null : toJsonCount(total),
      percent,
      elapsedSeconds: began || this.t > 0 ? this.t : null,
      ...estimate,
      stillSeconds:
        counted && motion && evidence
          ? inMilliseconds(this.t - motion.changedAt + (still ? evidence.silentSeconds : 0))
          : null,
      stall: still?.isStall ? stillness : null,
      quiet: still?.isStall ? null : stillness,
      lastSeen,
      stuckBlocks:
        blocks?.done === this.done && still?.isStall
          ? unfinishedBlocks(blocks)
          : (end?.stall?.stuckBlocks ?? null),
      error: error && { ...error, hint: hintFor(error) },
      traceback: this.traceback,
      values: Object.fromEntries(latest),
      brokenValues: alarms,
      convergence: converging && {
        name: converging.name,
        target: converging.target,
        trend: outlook?.trend ?? null,
      },
      progress: own && {
        ...own.progress,
        rate: isMoving || end ? own.progress.rate : null,
        etaSeconds: hasOutlook ? own.progress.etaSeconds : null,
      },
      results: Object.fromEntries(this.results?.values ?? []),
      notes: [
        ...(isCopy && !end ? [ENDS_WHERE_TAKEN] : []),
        ...(this.notes?.all() ?? []),
        ...(this.ranBackwards && !own ? [RAN_BACKWARDS] : []),
        ...(counted && !own && outlook?.trend !== 'reached' ? this.#countNotes(total) : []),
      ],
      skippedLines: this.skippedLines,
      warnings: this.warnings?.all() ?? [],
      canForceStop: !end && seen.canForceStop,
      isCopy,
      parent: start?.parent && !isCopy ? idIn(seen.place ?? null, start.parent) : null,
      command: start?.folder
        ? { line: start.command, folder: start.folder, columns: start.columns }
        : null,
      activity:
        this.gpuUse?.activity({
          t: this.t,
          outcome: end?.outcome ?? null,
          live: !!evidence,
          stalled: !!still?.isStall,
          mayComputeOnCpu: still?.host
            ? still.host.waits.state === 'working'
            : !lastSeen || lastSeen.doing === 'computing',
        }) ?? null,
      memory: this.memory?.memory(isMoving, percent, estimate.etaSeconds) ?? null,
      place: seen.place ?? null,
      job: jobOf(env, { schedule, startedAt, t: this.t, state, etaSeconds: estimate.etaSeconds }),
      rank: start?.within || isCopy ? null : (rankOf(env, host) ?? this.node),
      foldedInto: start?.within && !isCopy ? idIn(seen.place ?? null, start.within) : null,
      ranks,
    };
  }

  /** Its number among the machines of a job, where only the launcher inside it tells. */
  get node(): Snapshot['rank'] {
    return this.ranks?.line?.node ?? null;
  }

  /** `run` is its latest snapshot. */
  asRanks(run: Snapshot): RanksOfRun {
    return asRanks(run, this.ranks, this.keeper?.sightings.standing ?? null);
  }

  /** Null unless it holds several. */
  #ranksView(state: RunState, evidence: Evidence | null, isStill: boolean): Snapshot['ranks'] {
    // The last line of a command that has ended holds only what was true then.
    const now = isStill ? evidence?.ranks : this.ranks?.now(this.end ? 0 : null);
    if (!now || now.ranks.length < 2) return null;
    const holdup = state === 'done' ? null : now.holdup;
    const run = { id: this.id, host: this.start?.host ?? null, state };
    const waited = holdup ? waitedSeconds(holdup, this.t) : 0;
    return ranksViewOf({ ...now, holdup }, waited, this.ranks?.lateness ?? null, () => run);
  }

  #takeFirst(line: Line | BrokenLine, lineNumber: number): void {
    if (line.type !== 'start') {
      const saysWhy = line.type === 'broken' && (line.meant ?? 'start') === 'start';
      this.problem ??= saysWhy
        ? `It is not a Warpwatch run log, or line ${lineNumber} is broken: ${line.flaw}.`
        : `It is not a Warpwatch run log: it does not begin with a start line (line ${lineNumber}).`;
      this.headless ||= line.type !== 'broken';
      return;
    }
    [this.problem, this.headless] = [null, false];
    if (line.format > LOG_FORMAT) {
      this.problem = `It is in log format ${line.format}, and this version reads format ${LOG_FORMAT}. Update Warpwatch to open it.`;
    } else {
      this.start = line;
      this.#setTotal(line);
      this.done = line.initial ?? 0n;
      this.keeper = new EvidenceKeeper(line);
    }
  }

  #setTotal({ total, fraction = 0 }: Line<'start' | 'total'>): void {
    [this.total, this.totalFraction] = [total, fraction];
  }

  #advance(t: number, done: bigint, fraction = 0): void {
    this.t = Math.max(this.t, t);
    this.ranBackwards ||= done < this.done;
    if (done > this.done) this.firstChange ??= { t, gain: Number(done - this.done) };
    this.done = done;
    this.doneFraction = fraction;
    this.sampled = true;
    this.keeper?.sample(this.t, done, fraction);
  }

  #takeParts(line: Line<'parts'>): void {
    const isPreparing = this.keeper?.takeParts(line, this.#circumstances(UNOBSERVED));
    const main = this.ownCount?.main;
    if (isPreparing && main && line.t > main.movedAt) main.setWaitAside();
  }

  /** A time of late, on a clock that leaves out what the run spent suspended. */
  #awakeAt(t: number): number {
    return t - (this.motion?.asleepSeconds ?? 0);
  }

  #note(message: string): void {
    (this.notes ??= new FirstAndLatest(MAX_NOTES)).add(message);
  }

  #warn(message: string): void {
    (this.warnings ??= new FirstAndLatest(FIRST_WARNINGS)).add(message);
  }

  #skip(lineNumber: number, flaw: string): void {
    this.skippedLines++;
    this.#warn(`Line ${lineNumber} was skipped: ${flaw}.`);
  }

  /** A solver with a most number of steps ends by whichever comes first. */
  #percent(counted: boolean, outlook: Outlook | null): number | null {
    const total = this.total === null ? null : inFineParts(this.total, this.totalFraction);
    const ended = this.end !== null;
    const byCount = counted
      ? percentOf(inFineParts(this.done, this.doneFraction), total, ended)
      : null;
    if (outlook?.share == null) return byCount;
    return Math.max(byCount ?? 0, Math.min(ended ? 100 : 99, Math.floor(outlook.share * 100)));
  }

  #circumstances({
    silentSeconds = 0,
    isBusy = false,
    suspended = false,
  }: Observation): Circumstances {
    const { t, done, total, unseen, ranks } = this;
    return { t, done, total, unseen, ranks, silentSeconds, isBusy, isSuspended: suspended };
  }

  /** Null once it has ended. */
  #evidence(seen: Observation): Evidence | null {
    return this.keeper?.evidence(this.#circumstances(seen)) ?? null;
  }

  /** A traceback says it better. */
  #lastSeen(): LastSeen | null {
    const { keeper, traceback } = this;
    if (!keeper || traceback) return null;
    return lastSeenOf(keeper.sightings, !!this.#evidence(UNOBSERVED)?.isCounting);
  }

  #state(seen: Observation, isStalled: boolean): RunState {
    if (this.end) return this.end.outcome;
    if (seen.lost) return seen.terminated ? 'failed' : 'lost';
    if (seen.disconnected) return 'disconnected';
    if (seen.cancelRequested || this.cancelSeen) return 'cancelling';
    if (!this.start) return 'queued';
    return isStalled ? 'stalled' : 'running';
  }

  /** A run that is still has no rate. If it only pauses, it may still have a time left. */
  #estimate(
    state: RunState,
    counted: boolean,
    still: Standstill | null,
    outlook: Outlook | null,
  ): Estimate {
    if (isPastEstimating(still)) return NO_ESTIMATE;
    const byCount = counted ? this.#estimateByCount(state) : NO_ESTIMATE;
    const isSooner =
      state === 'running' && (outlook?.etaSeconds ?? Infinity) < (byCount.etaSeconds ?? Infinity);
    const { etaSeconds, etaLowSeconds, etaHighSeconds } = isSooner && outlook ? outlook : byCount;
    return { rate: still ? null : byCount.rate, etaSeconds, etaLowSeconds, etaHighSeconds };
  }

  #estimateByCount(state: RunState): Estimate {
    if (state === 'running') {
      const fractions = this.totalFraction - this.doneFraction;
      const left = this.total === null ? null : Number(this.total - this.done) + fractions;
      return this.motion?.estimate(left) ?? NO_ESTIMATE;
    }
    const gained = Number(this.done - (this.start?.initial ?? 0n)) + this.doneFraction;
    const known = this.end && this.t > 0 && !this.ranBackwards;
    return { ...NO_ESTIMATE, rate: known ? overallRate(gained, this.t, this.firstChange) : null };
  }

  #countNotes(total: bigint | null): string[] {
    // Formatting is slow, and nearly every run has no such note.
    if (total === null || this.done === total || (this.done < total && !this.end)) return [];
    const counts = `${formatCount(this.done)} of ${formatCount(total)}`;
    if (this.done > total) return [`More was counted than the total: ${counts}.`];
    if (this.done < total && this.end?.outcome === 'done') return [`It ended early, at ${counts}.`];
    return [];
  }
}
