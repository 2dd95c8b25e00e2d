import { setTimeout as sleep } from 'node:timers/promises';
import { isBeingDebugged } from '../../system/look.ts';
import type { ProcessStat } from '../../system/proc-stat.ts';
import {
  describeProcesses,
  freeze,
  ignoresInterrupt,
  markOf,
  signal,
} from '../../system/process-tree.ts';
import { WRAPPER } from '../../system/wrapper-process.ts';
import { jobProcesses, survivorsOf } from './job-processes.ts';

const POLL_MS = 100;
const WARN_AFTER_MS = 1500;

/** Signals all of a command's processes, and waits until they have exited. */
export class TreeStopper {
  #tree: ProcessStat[] = [];

  /** Sends SIGINT, as Ctrl+C would. `programPid` is for systems where we cannot find the others. */
  async interrupt(programPid: number): Promise<void> {
    this.#tree = await jobProcesses();
    // A debugger would take the signal for itself, and the job would never see it.
    for (; this.#tree.some(isBeingDebugged); this.#tree = await jobProcesses())
      await sleep(POLL_MS);
    const isLinux = process.platform === 'linux';
    // `warpwatch exec … &` in a script hands down a deafness to SIGINT that the job did not choose.
    const isDeaf = [WRAPPER, { pid: programPid }].every(ignoresInterrupt);
    for (const one of isLinux ? this.#tree : [{ pid: programPid }])
      signal(one, isDeaf && ignoresInterrupt(one) ? 'SIGTERM' : 'SIGINT');
  }

  async kill(programPid: number): Promise<void> {
    const tree = freeze([...survivorsOf(this.#tree), ...(await jobProcesses())]);
    for (const one of process.platform === 'linux' ? tree : [{ pid: programPid }])
      signal(one, 'SIGKILL');
  }

  /** Waits for the processes that outlive the program, and names them if they linger. */
  async waitForSurvivors(warn: (message: string) => void, givesUp: () => boolean): Promise<void> {
    const terminated = new Set<string>();
    let warnAt = performance.now() + WARN_AFTER_MS;
    this.#tree.push(...(await jobProcesses()));
    for (; (this.#tree = survivorsOf(this.#tree)).length > 0; await sleep(POLL_MS)) {
      // An orphan that ignores SIGINT gets SIGTERM. The others may be saving a checkpoint.
      for (const one of this.#tree) {
        const isOrphan = !this.#tree.some(({ pid }) => pid === one.parent);
        if (!isOrphan || terminated.has(markOf(one)) || !ignoresInterrupt(one)) continue;
        terminated.add(markOf(one));
        signal(one, 'SIGTERM');
      }
      if (performance.now() > warnAt || (givesUp() && warnAt < Infinity)) {
        warnAt = Infinity;
        warn(
          `The program has ended, and left these running: ${describeProcesses(this.#tree)}. Force stop kills them.`,
        );
      }
      if (givesUp()) return;
    }
  }
}
