// Unchanged trainings under exec, with the real frameworks. Each is skipped where Python lacks it.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { commandOf, exec, isRising, snapshotsOf, startExec } from '../support/exec.ts';
import { freshDir } from '../support/logs.ts';
import { scenarioCommand, startProgram, until } from '../support/processes.ts';

const PROBE =
  'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))';
const lacks = (module) => spawnSync(GPU_PYTHON, ['-c', PROBE, 'torch', module]).status !== 0;
const job = (name) => scenarioCommand('python/framework', name);
/** Bars and timings differ from run to run. */
const wordsOf = ({ stdout, stderr }) =>
  new Set((stdout + stderr).replace(/^warpwatch: .*/gm, '').match(/[A-Za-z_]{5,}|result .*/g));

async function expectCounted(name, whole, options = {}) {
  const watched = await exec(job(name), options);
  expect(watched.code, watched.stderr).toBe(0);
  const live = snapshotsOf(watched).filter(
    ({ state, percent }) => state === 'running' && percent !== null,
  );
  expect(isRising(live.map(({ percent }) => percent))).toBe(true);
  expect(new Set(live.map(({ percent }) => percent)).size).toBeGreaterThan(4);
  expect(live.some(({ etaSeconds, values }) => etaSeconds > 0 && values.loss > 0)).toBe(true);
  expect(commandOf(watched)).toMatchObject({ percent: 100, progress: whole });
  return watched;
}

async function expectUnchanged(name, whole) {
  const [file, ...args] = job(name);
  const [watched, plain] = await Promise.all([
    expectCounted(name, whole),
    startProgram(file, args).ended,
  ]);
  expect(wordsOf(watched)).toEqual(wordsOf(plain));
  return commandOf(watched);
}

const WHOLE = { done: 120, total: 120, unit: 'steps', epoch: 3, epochs: 3 };

describe.skipIf(lacks('lightning'))('Lightning', () => {
  test.each(['default', 'tqdm', 'no_bar'])('is counted, and unchanged, with %s', async (bar) => {
    const { values } = await expectUnchanged(`lightning_${bar}`, WHOLE);
    expect(values.loss).toBeCloseTo(values.train_loss, 2);
    expect(values.val_loss).toBeGreaterThan(0);
  });

  test('is cancelled by Ctrl+C, though it then exits with 1', async () => {
    const watched = startExec(job('lightning_no_bar'));
    await until(() => commandOf(watched)?.progress?.done > 0, 60_000);
    watched.child.kill('SIGINT');
    expect(commandOf(await watched.ended)).toMatchObject({
      state: 'cancelled',
      results: { 'exit code': 1 },
    });
  });

  test('has one count on two ranks', () => expectCounted('lightning_two_ranks', WHOLE));

  test('counts the epochs of data with no length', () =>
    expectCounted('lightning_no_length', { done: 3, total: 3, unit: 'epochs' }));
});

describe.skipIf(lacks('transformers'))('the Trainer', () => {
  test('is counted, and unchanged', async () => {
    const { values } = await expectUnchanged('trainer_default', WHOLE);
    expect(Object.keys(values).sort()).toEqual(['eval_loss', 'grad_norm', 'learning_rate', 'loss']);
  });

  test('is counted with no bar, and resumes at its own rate', async () => {
    const options = { env: { CHECKPOINTS: freshDir() } };
    await expectCounted('trainer_no_bar', WHOLE, options);
    const resumed = snapshotsOf(await expectCounted('trainer_resumed', WHOLE, options));
    expect(resumed.find(({ percent }) => percent !== null).percent).toBeGreaterThanOrEqual(50);
    // Each step sleeps for 0.04 s.
    expect(Math.max(...resumed.map(({ progress }) => progress?.rate ?? 0))).toBeLessThan(30);
  });
});

test.skipIf(lacks('keras')).each(['default', 'no_bar'])(
  'Keras is counted, and unchanged, with %s',
  (bar) => expectUnchanged(`keras_${bar}`, WHOLE),
);

test.skipIf(lacks('rich'))('a training with rich is counted, and unchanged', () =>
  expectUnchanged('rich_loop', { name: 'Training', done: 120, total: 120 }),
);
