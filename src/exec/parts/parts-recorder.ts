/** Samples a command's processes and threads as often as is useful, and logs `parts` lines. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { PartsLine, ProcessFacts } from '../../core/log/parts-schema.ts';
import { MAX_TRACEBACK, PARTS_SAMPLE_SECONDS } from '../../core/log/protocol.ts';
import { maskSecrets } from '../../core/log/secrets.ts';
import { markOf, STOP_GRACE_MS } from '../../system/process-tree.ts';
import { WRAPPER } from '../../system/wrapper-process.ts';
import { bytesOf } from '../log/log-queue.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { latestOf, logTime, monotonicSeconds } from '../log/clock.ts';
import type { CudaCallOf } from './describe.ts';
import { fitted, type NewPartsLine } from './fit.ts';
import { PartsSampler } from './parts-sampler.ts';
import { PartsSchedule, type Signs } from './parts-schedule.ts';
import type { Prints } from './prints.ts';
import { LONGEST_FRESH_SECONDS, type SampledProcess } from './sampled-process.ts';

/** The share of a core that sampling may take, while the job moves and while it stands still. */
const [MOVING_CPU_SHARE, STILL_CPU_SHARE] = [0.001, 0.02];
const LONGEST_SAMPLE_SECONDS = 10;
/** The shortest interval that tells work from none. */
const QUICK_SAMPLE_SECONDS = 0.1;
/** On an overloaded machine, describing a sample takes long. Its line must not seem newer than it is. */
const LONGEST_LAG_SECONDS = 0.5;
/** A line that somebody has asked for is not cut to the log's budget. */
const ASKED_BYTES = 32 << 10;
/** What a job does this soon after it was told to stop is only its way out. */
const LEAVING_SECONDS = (1.5 * STOP_GRACE_MS) / 1000;

/** Follows the ranks among the job's processes. */
export interface RankWatch {
  identify(processes: SampledProcess[]): Promise<void>;
  /** Returns whether it wants a fresh description. */
  poll(processes: SampledProcess[]): boolean;
  /** Returns the processes that ranks wait for. */
  take(line: PartsLine, stillSince: number, isAsked: boolean): Promise<number[]>;
  noteStop(isStopping: boolean): void;
}

/** What the rest of the wrapper knows of the job. */
export interface JobSigns {
  prints: Prints;
  ranks: RankWatch;
  /** The command's first process, and then those that use CUDA. */
  mainPids(): number[];
  /** Those that our debugger may have stopped or woken. */
  disturbedPids(): number[];
  cudaCallOf: CudaCallOf;
  times(): Pick<Signs, 'countedAt' | 'movedAt' | 'neededSince'>;
}

export class PartsRecorder {
  /** The time of the latest line. */
  loggedAt = -Infinity;
  readonly #run: Pick<WrittenRun, 'append'>;
  readonly #job: JobSigns;
  readonly #now: () => number;
  readonly #sampler: PartsSampler;
  readonly #schedule: PartsSchedule;
  #turn: Promise<unknown> = Promise.resolve();
  #costSeconds = 0;
  #told = { movedAt: null as number | null, monotonic: 0 };
  #traceback = '';
  /** Where it was when it was told to stop. Null if that has been logged. */
  #leaving = { since: -Infinity, from: null as ProcessFacts[] | null };
  #isClosed = false;

  constructor(
    run: Pick<WrittenRun, 'append'>,
    stallAfter: number | null,
    job: JobSigns,
    now: () => number,
  ) {
    this.#run = run;
    this.#job = job;
    this.#now = now;
    this.#sampler = new PartsSampler(markOf(WRAPPER), now);
    this.#schedule = new PartsSchedule(stallAfter);
  }

  get processes(): SampledProcess[] {
    return this.#sampler.processes;
  }

  get pids(): number[] {
    return this.#sampler.processes.map(({ stat }) => stat.pid);
  }

  /** Whether a signal or somebody else's debugger has stopped one of the main processes. */
  get isSuspended(): boolean {
    if (!this.#sampler.signs.fate) return false;
    const main = this.#job.mainPids();
    return this.#sampler.processes.some(
      ({ stat, isStopped }) => isStopped && main.includes(stat.pid),
    );
  }

  /** Of a process whose main thread has died, and that lives on. */
  tracebackOf(pid: number): string | null {
    const { places } = this.#sampler.processes.find(({ stat }) => stat.pid === pid) ?? {};
    return places?.diedOf ? (places.traceback ?? null) : null;
  }

  isOurThread(pid: number, id: number): boolean {
    return !!this.#sampler.processes.find(({ stat }) => stat.pid === pid)?.isOurThread(id);
  }

  /** Call it several times a second. It does only what is due. */
  poll(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#sampler.ageSeconds >= this.#sampleGap()) await this.#sample();
      this.#tellOfMove();
      this.#job.ranks.noteStop(this.#isLeaving);
      if (this.#isLeaving || this.#job.disturbedPids().length > 0) return;
      const ranksAreDue = this.#job.ranks.poll(this.#sampler.processes);
      if (this.#schedule.isDue(this.#now(), this.#signs())) await this.#logFresh(false);
      else if (ranksAreDue) await this.#describeFresh(false);
    });
  }

  /** Samples afresh and logs a line, due or not. Null once the command has exited. */
  logNow(): Promise<NewPartsLine | null> {
    return this.#inTurn(() => this.#logFresh(true));
  }

  /** Logs where the job is, before we stop it. */
  async logBeforeStop(): Promise<void> {
    if (this.#isLeaving || this.#isClosed) return;
    this.#leaving = { since: this.#now(), from: null };
    await this.logNow();
    this.#job.ranks.noteStop(true);
  }

  /** The job has had SIGINT or SIGTERM. Its samplers' latest word is still from before that. */
  async noteInterruption(): Promise<void> {
    this.#job.ranks.noteStop(true);
    if (!this.#isLeaving)
      this.#leaving = { since: this.#now(), from: await this.#sampler.describeLast() };
  }

  /** After the command's exit. One that was killed gets a line from its processes' last samples. */
  async close(wasKilled: boolean): Promise<void> {
    if (!wasKilled) this.#logTraceback('');
    this.#isClosed = true;
    if (!wasKilled) return;
    const last = this.#isLeaving ? this.#leaving.from : await this.#sampler.describeLast();
    if (last?.length) this.#log(this.#lineOf(last), true);
  }

  get #isLeaving(): boolean {
    return this.#now() - this.#leaving.since < LEAVING_SECONDS;
  }

  #inTurn<T>(action: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(action);
    this.#turn = done.catch(() => undefined);
    return done;
  }

  #signs(): Signs {
    const times = this.#job.times();
    const movedAt = latestOf(times.movedAt, this.#sampler.movedAt);
    return {
      ...this.#sampler.signs,
      // Launches that go on do not make up for a count of the job's own that stands still.
      countedAt: Math.min(times.countedAt, movedAt ?? Infinity),
      movedAt,
      neededSince: times.neededSince,
      printedAt: this.#job.prints.at,
    };
  }

  /** Short at first, so that a short command is sampled too. */
  #sampleGap(): number {
    const t = this.#now();
    const share = this.#schedule.isStill(t, this.#signs()) ? STILL_CPU_SHARE : MOVING_CPU_SHARE;
    const gap = Math.max(PARTS_SAMPLE_SECONDS, this.#costSeconds / share);
    return Math.min(gap, LONGEST_SAMPLE_SECONDS, t / 2);
  }

  async #sample(): Promise<void> {
    const before = process.cpuUsage();
    await this.#sampler.sample(this.#job.mainPids(), this.#job.disturbedPids());
    const { processes } = this.#sampler;
    this.#job.prints.take(processes, this.#now());
    await this.#job.ranks.identify(processes);
    const { user, system } = process.cpuUsage(before);
    // One sample may meet a garbage collection, so the cost rises only by steps.
    this.#costSeconds = Math.min((user + system) / 1e6, 2 * this.#costSeconds + 0.001);
    if (!this.#isLeaving)
      this.#logTraceback(processes.find(({ places }) => places?.diedOf)?.places?.traceback ?? '');
  }

  /** Of a main thread that has died in a process that lives on. It is taken back if that exits. */
  #logTraceback(text: string): void {
    if (text === this.#traceback || this.#isClosed) return;
    this.#traceback = text;
    this.#run.append([{ type: 'traceback', text: maskSecrets(text).slice(-MAX_TRACEBACK) }]);
  }

  #tellOfMove(): void {
    const { movedAt } = this.#signs();
    if (movedAt === null) return;
    if (movedAt !== this.#told.movedAt)
      this.#told = { movedAt, monotonic: monotonicSeconds() - (this.#now() - movedAt) };
    this.#sampler.tellOfMove(this.#told.monotonic);
  }

  /** A line's evidence is as old as the line, so it comes from a short interval that ends now. */
  async #describeFresh(isAsked: boolean): Promise<{ line: PartsLine; awaited: number[] } | null> {
    const sampler = this.#sampler;
    if (sampler.ageSeconds >= QUICK_SAMPLE_SECONDS || sampler.wasDisturbed) await this.#sample();
    if (sampler.intervalSeconds > LONGEST_FRESH_SECONDS || sampler.wasDisturbed) {
      await sleep(1000 * QUICK_SAMPLE_SECONDS);
      await this.#sample();
    }
    const processes = await sampler.describe(this.#job.cudaCallOf);
    if (this.#isClosed) return null;
    const line = this.#lineOf(processes, sampler.sampledAt + LONGEST_LAG_SECONDS);
    const { countedAt, movedAt } = this.#signs();
    return { line, awaited: await this.#job.ranks.take(line, movedAt ?? countedAt, isAsked) };
  }

  async #logFresh(isAsked: boolean): Promise<NewPartsLine | null> {
    const fresh = await this.#describeFresh(isAsked);
    return fresh && this.#log(fresh.line, isAsked, fresh.awaited);
  }

  #lineOf(processes: ProcessFacts[], holdsUntil = Infinity): PartsLine {
    const { movedAt, printedAt } = this.#signs();
    const t = Math.min(this.#now(), Number(holdsUntil.toFixed(3)));
    const inLine = (time: number | null): number | null => time && logTime(Math.min(time, t));
    return { t, movedAt: inLine(movedAt), printedAt: inLine(printedAt), processes };
  }

  #log(whole: PartsLine, isAsked: boolean, awaited: number[] = []): NewPartsLine {
    const [t, signs] = [this.#now(), this.#signs()];
    const line = fitted(whole, isAsked ? ASKED_BYTES : this.#schedule.room, awaited);
    this.#schedule.wrote(t, signs, isAsked ? 0 : bytesOf(line));
    this.#run.append([line]);
    this.loggedAt = t;
    return line;
  }
}
