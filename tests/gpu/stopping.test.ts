import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { startExec } from '../support/exec.ts';
import { cli, isRunning, startProgram, until } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';
import { pythonLacks } from './gpu.ts';

const SCRIPT = join(ROOT, 'tests', 'python', 'stuck_loader.py');
const usedMib = () =>
  parseInt(execFileSync('nvidia-smi', ['--query-gpu=memory.used', '--format=csv,noheader']));

describe.skipIf(pythonLacks('torch'))('Force stop on training with a stuck loader worker', () => {
  test.each([
    ['with the SDK', () => startProgram(GPU_PYTHON, [SCRIPT, 'sdk'])],
    [
      'under exec, in a shell',
      () => startExec(['sh', '-c', '"$@"; true', 'sh', GPU_PYTHON, SCRIPT]),
    ],
  ])('frees all its GPU memory, %s', async (_, start) => {
    const before = usedMib();
    const job = start();
    const worker = Number(await until(() => job.stdout));
    expect(usedMib()).toBeGreaterThan(before + 1000);
    const [{ id }] = (await cli(['list', '--json'], { dir: job.dir })).json();
    const stopped = await cli(['cancel', id, '--force', '--json'], { dir: job.dir });
    expect(stopped.json()).toMatchObject([{ state: 'cancelled' }]);
    expect(isRunning(worker)).toBe(false);
    expect(usedMib()).toBeLessThanOrEqual(before);
  });
});
