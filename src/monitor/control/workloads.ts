import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkloadSpec } from '../../core/contracts/workloads.ts';
import { createEmptyLog } from '../../system/new-run.ts';
import { startRunner, type Runner, type Spawn } from '../../system/runner-process.ts';
import { UserError } from '../../system/user-error.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import type { RunFolder } from '../places/run-folder.ts';
import { endAbandonedLog, type Ending } from './abandoned-log.ts';
import { endBeforeKill, FORCE_STOPPED, requestCancel, wasForceStopped } from './stopping.ts';

/** Each is a process, with a CUDA context of several hundred megabytes. */
const MAX_WORKLOADS = 16;
const SHUTDOWN_GRACE_MS = 1000;

interface Child {
  run: FollowedRun;
  kill(): void;
  /** Resolves once the process is gone and its log has an end. */
  gone: Promise<void>;
}

/** Starts built-in workloads, each in a process of its own, and answers for how they end. */
export class Workloads {
  readonly #children = new Map<string, Child>();
  readonly #folder: RunFolder;
  readonly #spawn: Spawn;
  #starting = 0;

  constructor(folder: RunFolder, spawn: Spawn) {
    this.#folder = folder;
    this.#spawn = spawn;
  }

  async start(spec: WorkloadSpec, id: string): Promise<void> {
    if (this.#children.size + this.#starting >= MAX_WORKLOADS) {
      throw new UserError(
        `At most ${MAX_WORKLOADS} workloads run at once. Wait for one to end, or cancel one.`,
      );
    }
    const { dir } = this.#folder;
    this.#starting++;
    await createEmptyLog(dir, id).finally(() => this.#starting--);

    const run = this.#folder.add(id);
    run.own({ name: spec.workload, startedAt: new Date().toISOString() });
    const runner = startRunner(this.#spawn, 'workload', { ...spec, id, dir });
    this.#children.set(id, { run, kill: runner.kill, gone: this.#seeOut(run, runner) });
    await run.refresh();
  }

  /** Those that have not ended. */
  liveIds(): string[] {
    return [...this.#children].filter(([, { run }]) => !run.settled).map(([id]) => id);
  }

  /** Returns false if the run's process is no child of ours. */
  async kill(id: string): Promise<boolean> {
    const child = this.#children.get(id);
    if (!child) return false;
    if (child.run.settled) return true;
    await requestCancel(child.run, 'force').catch(() => undefined);
    await endBeforeKill(child.run);
    child.kill();
    await child.gone;
    return true;
  }

  /** Ends them all: politely, then not. */
  async close(): Promise<void> {
    const stop = async ({ run, gone }: Child): Promise<void> => {
      if (!run.settled) await requestCancel(run).catch(() => undefined);
      await Promise.race([gone, sleep(SHUTDOWN_GRACE_MS, null, { ref: false })]);
      await this.kill(run.id);
      await gone;
    };
    await Promise.all([...this.#children.values()].map(stop));
  }

  async #seeOut(run: FollowedRun, runner: Runner<'workload'>): Promise<void> {
    const reply = await runner.reply;
    let ending: Ending = { outcome: 'failed', error: 'error' in reply ? reply.error : NO_END };
    if (await wasForceStopped(run)) ending = FORCE_STOPPED;
    else if (run.cancelRequested && !run.tracker.start) ending = { outcome: 'cancelled' };
    // If the disk refuses the end line, the run shows as lost, which is then the truth.
    await endAbandonedLog(run, ending).catch(() => undefined);
    this.#children.delete(run.id);
    run.disown();
  }
}

const NO_END = {
  code: null,
  name: 'LogNotWritten',
  message: 'The workload ended, but could not finish its log. Check the free space on the disk.',
};
