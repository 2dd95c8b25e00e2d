import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { startProgram } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';
import { createTerminal } from '../support/terminal.ts';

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

  test.each([
    ['is_async', 5],
    ['has_a_late_length', 5],
    ['has_a_failing_length', null],
    ['is_asked_its_length', 5],
  ])('a loop that %s gives its items, and is counted', async (name, total) => {
    const program = await run(name);
    expect(program).toMatchObject({ code: 0, stdout: '[0, 1, 2, 3, 4]\n', stderr: '' });
    expect(program.runs()).toMatchObject([{ state: 'done', done: 5, total }]);
  });

  test.each([
    ['three_passes', Array(3).fill({ state: 'done', done: 5, total: 5 })],
    ['three_passes_in_a_with', [{ state: 'done', done: 15, total: 15 }]],
  ])('one wrapper counts %s', async (name, runs) => {
    const program = await run(name);
    expect(program.stdout).toBe('15\n');
    expect(program.runs()).toMatchObject(runs);
  });

  test('fractions add up, and the counts in the JSON stay whole', async () => {
    const program = await run('fractions');
    expect(program).toMatchObject({ code: 0, stderr: '' });
    expect(byName(program.runs())).toMatchObject({
      tenths: { done: 10, total: 10, percent: 100 },
      nanoseconds: { done: 0, total: 0, percent: 100 },
      eighths: { done: 4, total: 9, percent: 50 },
    });
  });

  test.each([
    ['forked_workers', { state: 'done', done: 40 }],
    ['spawned_workers', { state: 'done', done: 40 }],
    ['cancelled_workers', { state: 'cancelled', done: 4 }],
  ])('%s tick their parent’s run, and leave nothing behind', async (name, expected) => {
    const program = await run(name);
    expect(program).toMatchObject({ code: 0, stdout: 'False\n' });
    expect(program.runs()).toMatchObject([expected]);
  });

  test('the ticks of workers that have gone are kept', async () => {
    expect((await run('pool_of_short_workers')).runs()).toMatchObject([{ done: 400 }]);
  });

  test('nested loops join the outer row, move its count and give it their values', async () => {
    const program = await run('nested');
    expect(program).toMatchObject({ code: 0, stderr: '' });
    const { epochs } = byName(program.runs());
    expect(epochs).toMatchObject({ done: 2, percent: 100, values: { loss: 1 }, notes: [] });
    const inner = program.runs().filter(({ name }) => name !== 'epochs');
    expect(inner.map(({ foldedInto }) => foldedInto)).toEqual(Array(4).fill(program.stdout.trim()));
  });

  test('loops side by side, or in a run with no total, keep their rows', async () => {
    const runs = (await run('not_nested')).runs();
    expect(runs.map(({ foldedInto }) => foldedInto)).toEqual(Array(5).fill(null));
  });
});

const byName = (runs) => Object.fromEntries(runs.map((one) => [one.name, one]));

async function onTerminal(env) {
  const line = `${pythonTool('python')} ${SCRIPT} nested_with_logging`;
  const options = { env: { TERM: 'xterm', TMUX: '', STY: '', TERM_PROGRAM: '', ...env } };
  return (await startProgram('script', ['-qec', line, '/dev/null'], options).ended).stdout;
}

test('what the program prints and logs stands alone, above one bar', async () => {
  const written = await onTerminal({ WT_SESSION: '', VTE_VERSION: '7600' });
  const terminal = createTerminal(120);
  terminal.write(written);
  expect(await terminal.lines()).toEqual([
    ...['logged 0', 'printed 0', 'logged 1', 'printed 1'],
    expect.stringMatching(/^\[#{10}\] epochs: done, 100%, 2 of 2, /),
    'False',
  ]);
  expect(written).toMatch(/epochs: running, \d+%, [01] of 2, batches \d+ of 10/);
  expect(written).not.toContain(']9;4');
});

test('a terminal that understands it gets the progress in its tab, and then none', async () => {
  const codes = (await onTerminal({ WT_SESSION: 'one' })).match(/\]9;4;[\d;]+/g);
  expect(codes).toContainEqual(expect.stringMatching(/^\]9;4;1;[1-9]\d$/));
  expect(codes.at(-1)).toBe(']9;4;0');
});

test('the drop-in for tqdm draws as tqdm does, and each bar is a run', async () => {
  const program = await startProgram(pythonTool('python'), [SCRIPT, 'drop_in']).ended;
  expect(program.code).toBe(0);
  expect(program.stderr).toMatch(/epochs: 100%\|.*\| 2\/2/);
  expect(program.stderr).not.toContain('warpwatch');
  const runs = byName(program.runs());
  expect(runs).toMatchObject({
    epochs: { state: 'done', done: 2, total: 2, values: { loss: 2 } },
    batches: { state: 'done', done: 5, foldedInto: expect.any(String) },
    resumed: { state: 'done', done: 100, unit: 'B', foldedInto: null },
    hidden: { state: 'done', done: 4, total: 9 },
    fails: { state: 'failed', error: { name: 'ZeroDivisionError' } },
    'never closed': { state: 'done', done: 7 },
  });
  expect(runs.off).toBeUndefined();
});
