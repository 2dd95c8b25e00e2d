import { readFile } from 'node:fs/promises';
import { STOP_GRACE_MS } from '../../system/process-tree.ts';
import { CANCEL_MARKS, CANCEL_SUFFIX } from '../../system/run-files.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { within } from '../log/clock.ts';
import type { Program } from '../process/program.ts';
import { TreeStopper } from '../process/tree-stopper.ts';

/** How long a stop waits for the log to say where the job is. */
const LAST_LOOK_MS = 2000;

/** `request` is a cancel file or --kill-on-stall. `signal` is a SIGINT or SIGTERM to the wrapper. */
export type StoppedBy = 'request' | 'signal' | null;

/** Stops a command when its run is cancelled or has stalled, and remembers why. */
export class StopRequests {
  /** Why --kill-on-stall stopped the command. */
  stallReason: string | null = null;
  readonly #program: Program;
  readonly #run: WrittenRun;
  readonly #now: () => number;
  readonly #beforeSignal: () => Promise<void>;
  #stopper: TreeStopper | null = null;
  #killTimer: NodeJS.Timeout | undefined;

  constructor(
    program: Program,
    run: WrittenRun,
    now: () => number,
    beforeSignal: () => Promise<void>,
  ) {
    this.#program = program;
    this.#run = run;
    this.#now = now;
    this.#beforeSignal = beforeSignal;
  }

  get stoppedBy(): StoppedBy {
    return this.#stopper ? 'request' : this.#program.interruptions ? 'signal' : null;
  }

  /** A kernel cannot be stopped apart from its program, so cancelling any of `runs` stops them all. */
  async stopIfCancelled(runs: WrittenRun[]): Promise<void> {
    const { pid } = this.#program;
    for (const { log } of runs)
      if (pid && (await log.isCancelRequested()) && !this.#stopper) await this.#interrupt(pid);
  }

  /** Whether another rank has cancelled this one, on finding that their job cannot go on. */
  async wasCancelledAsStalled(): Promise<boolean> {
    const request = await readFile(`${this.#run.log.stem}${CANCEL_SUFFIX}`, 'utf8').catch(() => '');
    return request.includes(CANCEL_MARKS.stalled);
  }

  /** Sends SIGINT, and SIGKILL after a grace period. */
  async stopForStall(reason: string): Promise<void> {
    const { pid, hasExited } = this.#program;
    if (!pid || hasExited) return;
    this.stallReason = reason;
    if (!this.#stopper) await this.#interrupt(pid);
    this.#killTimer = setTimeout(() => void this.#stopper?.kill(pid), STOP_GRACE_MS);
  }

  /** After a stop, waits for the processes that outlive the program. One more Ctrl+C ends the wait. */
  async waitForSurvivors(warn: (message: string) => void): Promise<void> {
    const { interruptions } = this.#program;
    await this.#stopper?.waitForSurvivors(
      (message) => (this.#run.append([{ type: 'note', message }]), warn(message)),
      () => this.#program.interruptions > interruptions,
    );
  }

  close(): void {
    clearTimeout(this.#killTimer);
  }

  async #interrupt(pid: number): Promise<void> {
    this.#stopper ??= new TreeStopper();
    this.#run.append([{ type: 'cancel', t: this.#now() }]);
    await within(LAST_LOOK_MS, this.#beforeSignal());
    if (!this.#program.hasExited) await this.#stopper.interrupt(pid);
  }
}
