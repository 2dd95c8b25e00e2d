import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import type { WorkloadSpec } from '../../core/contracts/workloads.ts';
import { runFiles } from '../../system/run-files.ts';
import { startRunner, type Runner, type Spawn } from '../../system/runner-process.ts';
import { causeOf, UserError } from '../../system/user-error.ts';
import type { FollowedRun } from '../follow/followed-run.ts';
import type { RunFolder } from '../places/run-folder.ts';
import { endAbandonedLog, type Ending } from './abandoned-log.ts';
import { FORCE_STOPPED, wasForceStopped } from './stopping.ts';

/** Each is a process, with a CUDA context of several hundred megabytes. */
const MAX_LAUNCHED_RUNS = 16;

export function newRunId(): string {
  return randomBytes(6).toString('hex');
}

interface Child {
  kill(): void;
  /** Resolves once the process is gone and its log has an end. */
  gone: Promise<void>;
}

/** Starts built-in workloads, each in a process of its own, and answers for how they end. */
export class Launcher {
  readonly children = new Map<string, Child>();
  readonly #folder: RunFolder;
  readonly #spawn: Spawn;
  #starting = 0;

  constructor(folder: RunFolder, spawn: Spawn) {
    this.#folder = folder;
    this.#spawn = spawn;
  }

  async launch(spec: WorkloadSpec, id: string): Promise<void> {
    if (this.children.size + this.#starting >= MAX_LAUNCHED_RUNS) {
      throw new UserError(
        `At most ${MAX_LAUNCHED_RUNS} workloads run at once. Wait for one to end, or cancel one.`,
      );
    }
    const { dir } = this.#folder;
    this.#starting++;
    await createEmptyLog(dir, id).finally(() => this.#starting--);

    const run = this.#folder.add(id);
    run.launched = { name: spec.workload, startedAt: new Date().toISOString() };
    const runner = startRunner(this.#spawn, 'workload', { ...spec, id, dir });
    this.children.set(id, { kill: runner.kill, gone: this.#seeOut(run, runner) });
    await run.refresh();
  }

  async #seeOut(run: FollowedRun, runner: Runner<'workload'>): Promise<void> {
    const reply = await runner.reply;
    let ending: Ending = { outcome: 'failed', error: 'error' in reply ? reply.error : NO_END };
    if (await wasForceStopped(run)) ending = FORCE_STOPPED;
    else if (run.cancelRequested && !run.tracker.start) ending = { outcome: 'cancelled' };
    // If the disk refuses the end line, the run shows as lost, which is then the truth.
    await endAbandonedLog(run, ending).catch(() => undefined);
    this.children.delete(run.id);
    run.disown();
  }
}

const NO_END = {
  code: null,
  name: 'LogNotWritten',
  message: 'The workload ended, but could not finish its log. Check the free space on the disk.',
};

// An empty log is a queued run: other monitors see it, and can cancel it, from the first moment.
export async function createEmptyLog(dir: string, id: string): Promise<void> {
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    await writeFile(runFiles(dir, id).log, '', { flag: 'wx' });
  } catch (error) {
    throw new UserError(
      `Cannot write a run log in ${dir}: ${causeOf(error)}. Choose another folder with --dir or WARPWATCH_DIR.`,
    );
  }
}
