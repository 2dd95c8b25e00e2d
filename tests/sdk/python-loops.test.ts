import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { startProgram } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';

const SCRIPT = join(ROOT, 'tests', 'python', 'loop_scenarios.py');

// These look into the interpreter's frames, so they run on the system's Python too.
describe.each([pythonTool('python'), 'python3'])('with %s', (python) => {
  const run = (name) => startProgram(python, [SCRIPT, name]).ended;

  test.each([
    ['raises', { state: 'failed', done: 4, error: { name: 'ZeroDivisionError' } }],
    ['raises_and_recovers', { state: 'failed', done: 4 }],
    ['is_interrupted', { state: 'cancelled', done: 4 }],
    ['exits', { state: 'failed', done: 4 }],
    ['returns', { state: 'done', done: 4 }],
    ['is_zipped', { state: 'done', done: 10, percent: 100 }],
    ['is_sliced', { state: 'done', done: 3 }],
    ['drops_its_run_in_an_exception', { state: 'failed', done: 4 }],
  ])('a bare loop that %s has its true outcome', async (name, expected) => {
    expect((await run(name)).runs()).toMatchObject([expected]);
  });

  test.each([
    ['tracked_epochs', { code: 0, stdout: '0\n1\n' }, { state: 'cancelled', done: 1 }],
    ['last_epoch', { code: 0, stdout: '0\n1\n' }, { state: 'cancelled', done: 1 }],
    ['plain_epochs', { code: 130, stdout: '0\n1\n' }, { state: 'cancelled' }],
  ])('cancelling an inner loop stops %s', async (name, job, outer) => {
    const program = await run(name);
    expect(program).toMatchObject(job);
    expect(program.runs().find((one) => one.name === 'training')).toMatchObject(outer);
  });

  test('a program that looks at `cancelled` decides for itself', async () => {
    expect(await run('trials_that_look')).toMatchObject({ code: 0, stdout: '0\n1\n2\n3\n' });
  });
});
