import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OWN_COUNT_UNIT } from '../core/log/activity-schema.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { lookInSteps } from '../core/why/inside.ts';
import type { Why } from '../core/why/model.ts';
import { whyOf } from '../core/why/why.ts';
import { StopRequests } from './control/stop-requests.ts';
import { WhyResponder } from './control/why-responder.ts';
import type { CountListener, CountRule } from './count/printed/printed-progress.ts';
import { ProgramProgress } from './count/program-progress.ts';
import { addedVariables } from './environment.ts';
import { CudaProcesses } from './gpu/cuda-processes.ts';
import { prepareInjection, type BlockCounting, type Injection } from './gpu/injection.ts';
import { UsageRecorder } from './idle/usage-recorder.ts';
import { CommandRuns, type RunOptions } from './log/command-runs.ts';
import { LogWriter } from './log/log-writer.ts';
import type { WrittenRun } from './log/written-run.ts';
import { LastOutput } from './output/last-output.ts';
import { OutputTap } from './output/output-tap.ts';
import { PrintedLines } from './output/printed-lines.ts';
import { Prints } from './parts/prints.ts';
import { jobProcesses } from './process/job-processes.ts';
import type { Exit, Program } from './process/program.ts';
import type { Raised } from './ranks/rank-table.ts';
import { RanksRecorder } from './ranks/ranks-recorder.ts';
import { outcomeOf } from './record/end-lines.ts';
import { JobSampler } from './record/job-sampler.ts';
import { PartsRecorder, type JobSigns } from './parts/parts-recorder.ts';
import { PythonFailures, type Cause } from './record/python-failures.ts';
import { explainFailure } from './record/rank-failure.ts';
import { Recorder, type HowItEnded } from './record/recorder.ts';
import { endedAfterCtrlC, endedByCtrlC } from './record/typed-interrupt.ts';

const RECORD_MS = 100;
const POLL_MS = 250;
const USAGE_MS = 500;
const SAMPLE_MS = 1000;
const PATTERN_WARNING_SECONDS = 300;
const NEWLINE = 10;

/** A shell passes a child's death by a signal on as 128 plus its number. */
const wasKilled = ({ code, signal }: Exit): boolean => !!signal || (code ?? 0) > 128;

export interface CommandOptions extends RunOptions {
  blocks: BlockCounting | null;
  /** Passes the output through us where that is the only way to read it. */
  keepOutput?: boolean;
  count: CountRule | null;
}

const relaysOutput = ({ keepOutput, count }: CommandOptions): boolean =>
  !!keepOutput || (!!count && !count.file);

export interface CommandListener extends CountListener {
  /** The command's run, and those of its kernels that are live or have just ended. */
  update(command: Snapshot, kernels: Snapshot[]): void;
  /** The program may have left its last line unfinished, as a bar does. */
  noteMidLine(isMidLine: boolean): void;
  /** The view changes the terminal's scroll region, which must be reset if we are killed. */
  marksTerminal: boolean;
}

/** Runs a command in this process's place, and writes its log. This class only orders the parts. */
export class WatchedCommand {
  readonly #options: CommandOptions;
  readonly #listener: CommandListener;
  readonly #beganAt = performance.now();
  readonly #now = (): number => Math.round(performance.now() - this.#beganAt) / 1000;
  readonly #warnOfFault = (error: unknown): void =>
    this.#listener.warn(`Progress may be missing: ${String(error)}`);
  readonly #program: Program;
  readonly #lastOutput = new LastOutput();
  readonly #runs: CommandRuns;
  readonly #progress: ProgramProgress;
  readonly #stops: StopRequests;
  readonly #cuda: CudaProcesses;
  readonly #sampler: JobSampler;
  readonly #parts: PartsRecorder;
  readonly #ranks: RanksRecorder;
  readonly #usage: UsageRecorder;
  readonly #why: WhyResponder;
  readonly #recorder: Recorder;
  readonly #prints: Prints;
  #injection: Injection | null = null;
  #pythonFailures: PythonFailures | null = null;

  constructor(program: Program, options: CommandOptions, listener: CommandListener) {
    const { count, stallAfter } = options;
    this.#program = program;
    this.#options = options;
    this.#listener = listener;
    const progress = (this.#progress = new ProgramProgress(count, listener, this.#now));
    this.#prints = new Prints(relaysOutput(options), (pid) => progress.redrewAt(pid));
    this.#runs = new CommandRuns(options, count ? OWN_COUNT_UNIT : 'launches', listener.warn);
    this.#stops = new StopRequests(this.#program, this.#runs.main, this.#now, () =>
      this.#parts.logBeforeStop().catch(this.#warnOfFault),
    );
    const cuda = (this.#cuda = new CudaProcesses(this.#runs, {
      now: this.#now,
      isStopping: () => !!this.#stops.stoppedBy,
      pidsChanged: () => this.#program.killIfWeAreKilled(this.#cuda.reports.pids),
      takeReport: (report) => this.#usage.takeReport(report),
      guard: (action) => this.#guard(action),
    }));
    const sampler = (this.#sampler = new JobSampler(cuda, progress));
    const [run, reports, mainPids] = [this.#runs.main, cuda.reports, () => this.#mainPids];
    const raisedIn = (pid: number): Raised | null => this.#raisedIn(pid);
    const ranks = (this.#ranks = new RanksRecorder({ run, reports, raisedIn, now: this.#now }));
    const job: JobSigns = {
      ranks,
      prints: this.#prints,
      mainPids,
      disturbedPids: () => (this.#why.isDisturbing ? this.#mainPids : []),
      cudaCallOf: (pid, thread) => reports.cudaCall(pid, thread, this.#now()),
      times: () => this.#recorder.times,
    };
    const parts = (this.#parts = new PartsRecorder(run, stallAfter, job, this.#now));
    const usage = (this.#usage = new UsageRecorder({
      ...{ run, now: this.#now, processes: () => parts.processes, reporting: () => reports.pids },
      isUnknown: () => parts.isSuspended || !!reports.unseen(cuda.blindSpots),
      takeCounts: (pid, counts, t) => progress.takeUnsentCounts(pid, counts, t),
      count: () => ({ steps: progress.steps, movedAt: this.#recorder.times.movedAt }),
    }));
    const why = (this.#why = new WhyResponder({
      usage,
      run,
      reports,
      parts,
      ranks,
      mainPids,
      now: this.#now,
    }));
    this.#recorder = new Recorder(run, stallAfter, {
      cuda,
      sampler,
      progress,
      parts,
      ranks,
      why,
    });
  }

  get dir(): string | null {
    return this.#runs.dir;
  }

  async run(): Promise<Exit> {
    const injection = await prepareInjection(this.#options.blocks, this.#cuda);
    if (typeof injection === 'string') this.#cuda.unseen(injection);
    else this.#injection = injection;
    const tap = this.#tapOutput();
    const exited = this.#start(tap);

    await this.#cuda.blindSpots.checkCommand(this.#options.command);
    this.#record();
    const recording = setInterval(() => this.#record(), RECORD_MS);
    this.#pollRequests();
    void this.#pollOutput(tap);
    this.#sampleJob();
    this.#pythonFailures =
      this.#injection && new PythonFailures(this.#injection.dir, this.#now, this.#options.command);

    const exit = await exited;
    await this.#drain(exit, tap);
    const t = this.#now();
    clearInterval(recording);
    await this.#end(t, exit);
    return exit;
  }

  snapshot(): Snapshot {
    return this.#runs.main.snapshot();
  }

  /** Looks as `warpwatch why` does. What it finds is in the snapshot once it resolves. */
  async why(): Promise<Why> {
    const stem = this.#runs.main.log.stem ?? join(this.#injection?.dir ?? '', 'run');
    const ask = async (isThorough: boolean): Promise<string> => {
      const transcript = await this.#why.answerNow(stem, isThorough);
      if (!this.#program.hasExited) this.#record();
      return transcript;
    };
    const look = await lookInSteps(ask, () => this.snapshot());
    return whyOf(look ? [look] : [], [], this.snapshot());
  }

  /** Stops a stalled command, with all that it has started. */
  stop(reason: string): Promise<void> {
    return this.#stops.stopForStall(reason);
  }

  wasCancelledAsStalled(): Promise<boolean> {
    return this.#stops.wasCancelledAsStalled();
  }

  /** The program, and then the processes that use CUDA. */
  get #mainPids(): number[] {
    return [...(this.#program.pid ? [this.#program.pid] : []), ...this.#cuda.reports.pids];
  }

  get #liveRuns(): WrittenRun[] {
    return [this.#runs.main, ...this.#cuda.kernels.runs()];
  }

  /** The exception that has ended a process's main thread. */
  #raisedIn(pid: number): Raised | null {
    const traceback = this.#parts.tracebackOf(pid);
    return (
      this.#pythonFailures?.raisedIn(pid) ?? (traceback ? { traceback, t: this.#now() } : null)
    );
  }

  #tapOutput(): OutputTap {
    if (this.#injection) this.#progress.followPython(this.#injection.dir);
    const streams = [new PrintedLines(), new PrintedLines()];
    return new OutputTap((bytes, descriptor) => {
      if (streams[descriptor - 1]?.take(bytes)) this.#prints.noteRead(this.#now());
      this.#lastOutput.take(bytes, descriptor);
      this.#listener.noteMidLine(bytes.at(-1) !== NEWLINE);
      this.#progress.takeOutput(bytes, descriptor);
    });
  }

  #start(tap: OutputTap): Promise<Exit> {
    const exited = this.#program.run(this.#options.command, {
      variables: addedVariables(this.#options, this.#runs, this.#injection),
      relaysOutput: relaysOutput(this.#options),
      marksTerminal: this.#listener.marksTerminal,
      temporaryDir: this.#injection?.dir ?? null,
    });
    tap.followCopies(this.#program);
    return exited;
  }

  #pollRequests(): void {
    void this.#repeat(POLL_MS, () => this.#stops.stopIfCancelled(this.#liveRuns));
    void this.#repeat(RECORD_MS, async () => {
      for (const { log } of this.#liveRuns)
        await log.withSideFiles((stem) => this.#why.answerIfAsked(stem));
    });
  }

  async #pollOutput(tap: OutputTap): Promise<void> {
    for (; !this.#program.hasExited; await sleep(POLL_MS)) {
      await tap.read();
      await this.#progress.read();
      if (this.#now() > PATTERN_WARNING_SECONDS) this.#progress.warnIfNoCount();
      await this.#saveOutput(this.#now());
    }
  }

  /** Each has a loop of its own, so that one that hangs on a disk holds up no other. */
  #sampleJob(): void {
    this.#program.onInterruption(
      () => void this.#parts.noteInterruption().catch(this.#warnOfFault),
    );
    void this.#repeat(POLL_MS, () => this.#parts.poll());
    void this.#repeat(USAGE_MS, async () => this.#usage.poll());
    const dir = this.#injection?.dir;
    if (!dir) return;
    void this.#repeat(SAMPLE_MS, () => this.#sampler.sampleRuns(this.#now, dir));
    void this.#repeat(SAMPLE_MS, () =>
      this.#sampler.checkBlindSpots(this.#now(), this.#parts.pids, dir),
    );
  }

  /** Often at first, so that a short command is sampled too. */
  async #repeat(longestGapMs: number, action: () => Promise<void>): Promise<void> {
    for (let gap = 10; !this.#program.hasExited; gap = Math.min(longestGapMs, gap * 1.5)) {
      await sleep(gap);
      if (this.#program.pid && !this.#program.hasExited) await action().catch(this.#warnOfFault);
    }
  }

  /** After the program's exit, waits for the rest of a stopped job and for the last output. */
  async #drain(exit: Exit, tap: OutputTap): Promise<void> {
    this.#sampler.sensors.close();
    await this.#parts.close(wasKilled(exit) || !!this.#stops.stoppedBy).catch(this.#warnOfFault);
    // A force stop can kill the program before we have polled its cancel file.
    if (exit.signal === 'SIGKILL')
      await Promise.race([this.#stops.stopIfCancelled(this.#liveRuns), sleep(POLL_MS)]);
    await this.#stops.waitForSurvivors(this.#listener.warn);
    await tap.close(this.#program);
    const dir = this.#injection?.dir;
    const lastCounts = [
      this.#progress.read(),
      dir && this.#sampler.sdkRuns.refresh(dir, this.#now),
    ];
    await Promise.race([Promise.allSettled(lastCounts), sleep(POLL_MS, null, { ref: false })]);
    await this.#progress.finish(exit.code === 0 && !this.#stops.stoppedBy);
    this.#progress.warnIfNoCount();
  }

  async #end(t: number, exit: Exit): Promise<void> {
    const { blindSpots, reports } = this.#cuda;
    let cause: Cause | null = null;
    this.#stops.close();
    if (this.#injection) {
      cause = (await this.#pythonFailures?.causeOf(exit, this.#program.pid, t)) ?? null;
      blindSpots.checkDroppedPreload(this.#injection.dir);
      await this.#injection.close();
      if (!reports.totals()?.launched && (await jobProcesses()).length > 0)
        blindSpots.mayBeUnseen ??= 'it left processes running, which are no longer followed';
    }
    await this.#usage.logNow('last').catch(this.#warnOfFault);
    void this.#saveOutput(Infinity);
    const { stoppedBy, stallReason } = this.#stops;
    const byKey =
      (!!this.#options.typed && endedByCtrlC(exit)) ||
      (!cause && endedAfterCtrlC(exit, t, this.#progress.interruptedAt));
    const ending = { exit, stoppedBy: byKey ? 'key' : stoppedBy, stallReason } as const;
    const hasFailed = outcomeOf(ending) === 'failed';
    const movedAt = this.#recorder.times.countedAt;
    this.#record(t, { ...ending, ...explainFailure(this.#ranks, { hasFailed, cause, movedAt }) });
    await LogWriter.finishAll();
  }

  #saveOutput(t: number): Promise<void> {
    return this.#runs.main.log.withSideFiles((stem) => this.#lastOutput.save(`${stem}.out`, t));
  }

  #record(t = this.#now(), ending?: HowItEnded): void {
    this.#guard(() => {
      const kernels = this.#recorder.record(t, ending);
      // A bar is drawn far more often than we read the output, if we read it at all.
      if (this.#progress.mayEndInABar) this.#listener.noteMidLine(true);
      this.#listener.update(this.snapshot(), kernels);
    });
  }

  /** A fault of the wrapper's must not end the program, so it only gives a warning. */
  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#warnOfFault(error);
    }
  }
}
