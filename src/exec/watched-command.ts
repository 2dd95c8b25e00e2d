import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NewLine } from '../core/log/schema.ts';
import { failuresOf } from '../core/run/activity.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { newRunId } from '../system/new-run.ts';
import { resolveRunDir } from '../system/run-files.ts';
import { NATIVE_PATHS } from '../system/shipped-paths.ts';
import { inheritedDescriptors } from './inheritance.ts';
import { prepareInjection, type BlockCounting, type InjectionListener } from './injection.ts';
import { KernelRuns } from './kernel-runs.ts';
import { LogSchedule } from './log-schedule.ts';
import { jobVariables, OwnRun, type StartFields } from './own-run.ts';
import { ProcessWatch } from './process-watch.ts';
import { Program, type Exit } from './program.ts';
import { ReportSum } from './report-sum.ts';

const TICK_MS = 100;
const CANCEL_LOOK_MS = 250;
const LONGEST_LOOK_GAP_MS = 2000;

export interface CommandOptions {
  command: string[];
  blocks: BlockCounting | null;
  dir?: string;
  id?: string;
  name?: string;
}

export interface CommandListener {
  /** The command's run, and those of its kernels that are live or have just ended. */
  update(command: Snapshot, kernels: Snapshot[]): void;
  warn(message: string): void;
  /** The view will leave the terminal in a state that must not outlast us. */
  marksTerminal: boolean;
}

/** Runs a command in this process's place, and writes its log. */
export class WatchedCommand {
  readonly #options: CommandOptions;
  readonly #listener: CommandListener;
  // Taken before we open anything of our own.
  readonly #descriptors = inheritedDescriptors();
  readonly #beganAt = performance.now();
  readonly #reports = new ReportSum();
  readonly #schedule = new LogSchedule();
  readonly #watch = new ProcessWatch();
  readonly #pids = new Map<object, number>();
  readonly #closing = new Set<Promise<void>>();
  readonly #dir: string;
  readonly #run: OwnRun;
  readonly #kernels: KernelRuns;
  #endedKernels: Snapshot[] = [];
  #program: Program | null = null;
  #ended = false;

  constructor(options: CommandOptions, listener: CommandListener) {
    const { command, id = newRunId() } = options;
    const dir = (this.#dir = resolveRunDir(options.dir));
    const { warn } = listener;
    const name = options.name ?? [basename(command[0] ?? ''), ...command.slice(1)].join(' ');
    this.#options = options;
    this.#listener = listener;
    this.#run = new OwnRun(
      { dir, id, warn },
      {
        name: name.slice(0, 200),
        unit: 'launches',
        parent: process.env.WARPWATCH_PARENT,
        env: jobVariables(),
      },
    );
    this.#kernels = new KernelRuns(
      (start) => this.#openKernelRun(start),
      (run) => {
        this.#endedKernels.push(run.snapshot());
        const closing = run.log.close().finally(() => this.#closing.delete(closing));
        this.#closing.add(closing);
      },
    );
  }

  async run(): Promise<Exit> {
    const { command, blocks, dir } = this.#options;
    const injection = await prepareInjection(blocks, this.#injectionListener());
    const looksIn = typeof injection !== 'string';
    if (!looksIn) this.#watch.unseen = injection;
    const env = {
      ...process.env,
      ...(looksIn && injection.env),
      ...(dir && { WARPWATCH_DIR: this.#dir }),
      WARPWATCH_PARENT: this.#run.id,
      // It was meant for us, where the app's own Node runs this.
      ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: undefined }),
    };
    const temporaryDir = looksIn ? injection.dir : '';
    const program = new Program(command, { env, descriptors: this.#descriptors, temporaryDir });
    this.#program = program;
    if (this.#listener.marksTerminal) program.sentinel?.resetTerminalIfWeAreKilled();

    await this.#watch.lookAtCommand(command);
    this.#record();
    const ticking = setInterval(() => this.#record(), TICK_MS);
    void this.#lookForCancel(program);
    if (looksIn) void this.#lookAtProcesses(program);

    const exit = await program.exit;
    const t = this.#now();
    this.#ended = true;
    clearInterval(ticking);
    program.sentinel?.dismiss();
    if (looksIn) await injection.close();
    if (looksIn && !this.#reports.totals()?.launched) {
      // Reading a process that is stuck in a driver can hang.
      await Promise.race([
        this.#watch.lookForSurvivors(`=${injection.dir}\0`),
        sleep(LONGEST_LOOK_GAP_MS),
      ]);
    }
    await this.#end(t, exit, program.interrupted);
    return exit;
  }

  /** For a fault of our own: the program goes on, and we go on waiting for it. */
  #guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#listener.warn(`Progress may be missing: ${String(error)}`);
    }
  }

  #now(): number {
    return Math.round(performance.now() - this.#beganAt) / 1000;
  }

  #injectionListener(): InjectionListener {
    const tellSentinel = (): void => {
      const pid = this.#program?.pid;
      if (pid && !this.#ended)
        this.#program?.sentinel?.killIfWeAreKilled([pid, ...this.#pids.values()]);
    };
    return {
      message: (process, message) =>
        this.#guarded(() => {
          if (message.type === 'blocks')
            return this.#kernels.take(this.#pids.get(process) ?? 0, message);
          this.#reports.take(process, message, this.#now());
          if (this.#pids.has(process)) return;
          this.#pids.set(process, message.pid);
          tellSentinel();
        }),
      unseen: (why) => (this.#watch.unseen ??= why),
      gone: (process) => {
        const pid = this.#pids.get(process) ?? 0;
        this.#reports.drop(process);
        this.#kernels.abandon(this.#program?.interrupted ? 'cancelled' : 'failed', pid);
        this.#pids.delete(process);
        tellSentinel();
      },
    };
  }

  #openKernelRun(start: StartFields): OwnRun {
    const run = new OwnRun(
      { dir: this.#dir, id: newRunId(), warn: this.#listener.warn },
      { ...start, unit: 'blocks', backend: 'cuda', parent: this.#run.id },
    );
    const devices = this.#reports.totals()?.devices ?? [];
    if (devices.length === 1) run.append([{ type: 'device', backend: 'cuda', ...devices[0] }]);
    return run;
  }

  #record(t = this.#now(), ending: NewLine[] = []): void {
    this.#guarded(() => {
      const last = ending.length > 0;
      this.#run.append([
        ...this.#schedule.due(t, this.#reports, this.#watch, this.#kernels.barOf, last),
        ...ending,
      ]);
      const kernels = [
        ...this.#endedKernels.splice(0),
        ...this.#kernels.runs().map((run) => run.snapshot()),
      ];
      this.#listener.update(this.#run.snapshot(), kernels);
    });
  }

  // A kernel cannot be stopped apart from its program.
  async #lookForCancel(program: Program): Promise<void> {
    for (; !this.#ended; await sleep(CANCEL_LOOK_MS)) {
      for (const run of [this.#run, ...this.#kernels.runs()]) {
        if (!program.pid || !(await run.log.isCancelRequested()) || this.#ended) continue;
        this.#run.append([{ type: 'cancel', t: this.#now() }]);
        return program.interrupt();
      }
    }
  }

  async #lookAtProcesses(program: Program): Promise<void> {
    for (let gap = 10; !this.#ended; gap = Math.min(LONGEST_LOOK_GAP_MS, gap * 1.5)) {
      await sleep(gap);
      const hasLaunched = !!this.#reports.totals()?.launched;
      if (program.pid) await this.#watch.look(program.pid, NATIVE_PATHS.inject, hasLaunched);
    }
  }

  async #end(t: number, exit: Exit, interrupted: boolean): Promise<void> {
    if (this.#pids.size > 0) {
      this.#watch.unseen ??=
        'processes that use CUDA were left running, and are no longer followed';
    }
    this.#kernels.abandon(interrupted ? 'cancelled' : 'failed');
    const wasAsked =
      interrupted && (exit.code !== 0 || this.#run.snapshot().state === 'cancelling');
    const outcome = wasAsked ? 'cancelled' : exit.code === 0 ? 'done' : 'failed';
    const fault = failuresOf(this.#reports.table().failures, outcome).find(
      ({ status }) => status === 'fatal',
    );
    const how = exit.signal
      ? `It was ended by ${exit.signal}.`
      : `It exited with code ${exit.code}.`;
    const error = {
      code: fault?.code,
      name: fault?.name ?? exit.signal ?? (exit.problem ? 'NotStarted' : `Exit code ${exit.code}`),
      message: exit.problem ?? (fault || exit.signal ? how : ''),
    };
    this.#record(t, [
      {
        type: 'result',
        ...(exit.signal
          ? { name: 'signal', value: exit.signal }
          : { name: 'exit code', value: exit.code }),
      },
      {
        type: 'end',
        t,
        done: this.#reports.totals()?.finished ?? 0,
        outcome,
        ...(outcome === 'failed' && { error }),
      },
    ]);
    await Promise.all([this.#run.log.close(), ...this.#closing]);
  }
}
