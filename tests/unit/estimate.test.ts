import { describe, expect, onTestFinished, test } from 'vitest';
import { recordedTraces } from '../../bench/eta/recorded-traces.ts';
import { estimatesOf } from '../../bench/eta/replay.ts';
import { score } from '../../bench/eta/score.ts';
import { Course, timedByEarlierRun } from '../../src/core/run/earlier-run.ts';
import { LogReader } from '../../src/core/log/reader.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import {
  appendLog,
  end,
  freshDir,
  jsonLines,
  snapshotOf,
  start,
  steady,
  still,
} from '../support/logs.ts';

const begin = (fields = {}) => start({ total: 5000, tellsOfFlights: true, ...fields });

/** Five epochs of 1,000 steps in 10 s, each followed by 6 s of validation: 80 s in all. */
const epochs = (until, slowdown = 1) =>
  [0, 1, 2, 3, 4]
    .flatMap((n) => [
      ...steady(16 * n, 16 * n + 10, 100, 1000 * n),
      ...still(16 * n + 11, 16 * n + 15, 1000 * (n + 1)),
    ])
    .map(({ t, done }) => ({ t: t * slowdown, done }))
    .filter(({ t }) => t <= until);

describe('a pause every epoch', () => {
  test.each([17, 25, 28, 31, 40, 60, 73, 77])('is foreseen %i s into the run', (t) => {
    const run = snapshotOf([begin(), ...epochs(t)]);
    expect(Math.abs(t + run.etaSeconds - 80)).toBeLessThan(2);
    expect(t + run.etaLowSeconds).toBeLessThan(80);
    expect(t + run.etaHighSeconds).toBeGreaterThan(80);
  });

  test('has no time left once it is far overdue', () => {
    const at = (t) => snapshotOf([begin(), ...epochs(26), ...still(27, t, 2000)]).etaSeconds;
    expect(at(36)).toBeGreaterThan(40);
    expect(at(110)).toBeNull();
  });

  test('makes no jumps in a real training run, once it has been seen', () => {
    const trace = recordedTraces('tuning').find(({ name }) => name === 'training-with-pauses');
    const estimates = estimatesOf(trace);
    const length = trace.samples.at(-1).t;
    const misses = trace.samples.flatMap(({ t }, i) =>
      t > 20 && t < length ? Math.abs(t + (estimates[i].etaSeconds ?? Infinity) - length) : [],
    );
    expect(Math.max(...misses)).toBeLessThan(0.1 * length);
  });
});

test('a pause that does not come again is forgotten', () => {
  const lines = [...steady(0, 5, 100), ...still(6, 14, 500), ...steady(15, 35, 100, 500)];
  expect(Math.abs(snapshotOf([begin(), ...lines]).etaSeconds - 25)).toBeLessThan(2);
});

test('a slow first wave is left out', () => {
  const lines = [0, 6, 8, 10].map((t, wave) => ({ t, done: 500 * wave }));
  expect(snapshotOf([begin(), ...lines]).etaSeconds).toBeCloseTo(14, 0);
});

test('the benchmark charges a missing estimate the whole length of the run', () => {
  const trace = { name: 'steady', total: 1000, samples: steady(0, 10, 100) };
  expect(score(trace, [])).toMatchObject({ errors: { 0: expect.closeTo(1) }, held: 0 });
});

describe('an earlier run of the same job', () => {
  const whole = [...epochs(80), end(80, 5000)];
  const course = new Course();
  new LogReader((line) => course.take(line)).push(Buffer.from(jsonLines([begin(), ...whole])));
  const timed = (lines, seen = {}) =>
    timedByEarlierRun(snapshotOf([begin(), ...lines], seen), course);

  test.each([0.04, 5, 13, 45, 78])('tells of the pauses to come at %d s', (t) => {
    expect(Math.abs(t + timed(epochs(t)).etaSeconds - 80)).toBeLessThan(1);
  });

  test('is scaled to a run that is slower', () => {
    expect(Math.abs(48 + timed(epochs(48, 1.2)).etaSeconds - 96)).toBeLessThan(3);
  });

  test.each([
    ['is three times as slow', epochs(25, 3), {}],
    ['stands still where that one did not', [...epochs(5), ...still(6, 15, 500)], {}],
    ['is suspended', epochs(5), { suspended: true }],
  ])('is not used for a run that %s', (_, lines, seen) => {
    expect(timed(lines, seen)).toEqual(snapshotOf([begin(), ...lines], seen));
  });

  test('is found by the monitor, if it finished the same work on the same device', async () => {
    const dir = freshDir();
    const gpu = (name) => ({ type: 'device', backend: 'cuda', name });
    const broken = begin({ name: 'broken' });
    appendLog(dir, 'earlier', begin(), gpu('H200'), ...whole);
    appendLog(dir, 'failed', broken, gpu('H200'), ...epochs(80), end(80, 5000, 'failed'));
    const live = {
      name: [begin({ name: 'other' }), gpu('H200')],
      device: [begin(), gpu('A100')],
      total: [begin({ total: 5001 }), gpu('H200')],
      outcome: [broken, gpu('H200')],
      same: [begin(), gpu('H200')],
    };
    for (const [id, lines] of Object.entries(live)) appendLog(dir, id, ...lines, ...epochs(5));
    const monitor = new Monitor({ dir });
    onTestFinished(() => monitor.close());
    await monitor.read();
    const etas = () => Object.keys(live).map((id) => Math.round(monitor.snapshot(id).etaSeconds));
    await expect.poll(etas).toEqual([45, 45, 45, 45, 75]);
  });
});
