import { spawn, type ChildProcess, type ChildProcessByStdio } from 'node:child_process';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { GPU_PYTHON, PYTHON_SDK } from '../../scripts/lib/python.js';
import { ROOT } from '../../scripts/lib/shell.js';
import { checkProgram, CLI } from '../harness.ts';
import type { Job, Way } from './jobs.ts';

/** In a process group of its own, so that it can be killed whole. */
export function start(job: Job, way: Way, dir: string): ChildProcessByStdio<null, Readable, null> {
  const program =
    job.language === 'Python'
      ? [GPU_PYTHON, join(ROOT, 'tests', 'python', 'verdict_scenarios.py')]
      : [checkProgram(way === 'SDK' ? 'verdict_scenarios' : 'verdict_scenarios_disabled')];
  const limit = job.execLimit ? ['--stall-after', job.execLimit] : [];
  const wrapper = way === 'exec' ? [process.execPath, CLI, 'exec', '--quiet', ...limit] : [];
  const [file = '', ...args] = [...wrapper, ...program, job.name];
  const env = {
    ...process.env,
    WARPWATCH_DIR: dir,
    WARPWATCH_DISABLE: String(way === 'exec'),
    PYTHONPATH: PYTHON_SDK,
    OMP_NUM_THREADS: '1',
  };
  return spawn(file, args, { env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
}

export const hasEnded = (child: ChildProcess): boolean =>
  child.exitCode !== null || child.signalCode !== null;

export function killWhole(child: ChildProcess): void {
  if (child.pid && !hasEnded(child)) process.kill(-child.pid, 'SIGKILL');
}
