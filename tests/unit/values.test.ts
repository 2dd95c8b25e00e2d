import { describe, expect, test } from 'vitest';
import { lineOf } from '../../src/core/log/schema.ts';
import { History } from '../../src/core/run/history.ts';
import { noticeOf } from '../../src/core/words/attention.ts';
import { PacedValues } from '../../src/exec/count/paced-values.ts';
import { end, jsonLines, snapshotOf, start } from '../support/logs.ts';

const value = (t, number, fields) => ({
  type: 'value',
  t,
  name: 'residual',
  value: number,
  ...fields,
});

describe('a value that should converge', () => {
  /** Ten lines a second of `curve(t)`. */
  const after = (seconds, curve, ...more) =>
    snapshotOf([
      start({ tellsOfFlights: true }),
      { type: 'goal', name: 'residual', target: 1e-6 },
      ...Array.from({ length: seconds * 10 + 1 }, (_, i) => [
        value(i / 10, curve(i / 10)),
        { t: i / 10, done: 0 },
      ]).flat(),
      ...more,
    ]);
  // A quick start, and then a digit every 20 s from 0.1: it arrives at 100 s.
  const solver = (t) => 0.1 * 10 ** (-t / 20) + Math.exp(-t);

  test.each([25, 50, 90])('gives the time left within 10%% at %i s', (t) => {
    const run = after(t, solver);
    expect(Math.abs(run.etaSeconds / (100 - t) - 1)).toBeLessThan(0.1);
    expect(run).toMatchObject({ state: 'running', quiet: null, convergence: { trend: 'falling' } });
    expect(run.percent).toBe(Math.floor((100 * Math.log(1.1 / solver(t))) / Math.log(1.1e6)));
  });

  test('holds the truth in its range, though it is jagged', () => {
    const { etaLowSeconds, etaHighSeconds } = after(
      50,
      (t) => solver(t) * Math.exp(Math.sin(t * 37)),
    );
    expect([etaLowSeconds < 50, etaHighSeconds > 50]).toEqual([true, true]);
  });

  test.each([
    ['levelled', (t) => 1e-4 + 10 ** -t],
    ['diverging', (t) => 10 ** -t + 1e-5 * 2 ** (t / 2)],
    ['diverging', (t) => (t < 30 ? solver(t) : 'NaN')],
  ])('has no time left once it is %s', (trend, curve) => {
    expect(after(40, curve)).toMatchObject({ etaSeconds: null, convergence: { trend } });
  });

  test('is at 100% only when it has arrived and ended', () => {
    expect([after(101, solver).percent, after(101, solver, end(101, 0)).percent]).toEqual([
      99, 100,
    ]);
    expect(after(50, solver, end(50, 0)).percent).toBeLessThan(70);
  });
});

test('a NaN raises one notice, and is remembered after numbers come again', () => {
  const lines = [start(), value(1, 1), value(61, 'NaN'), value(62, 0.5)];
  const [before, broken, later] = [2, 3, 4].map((count) => snapshotOf(lines.slice(0, count)));
  expect(noticeOf(before, broken).body).toBe('residual became NaN at 1:01.');
  expect(noticeOf(broken, later)).toBeNull();
  expect(later).toMatchObject({ values: { residual: 0.5 }, brokenValues: broken.brokenValues });
});

test('a diverging value is read where JSON writes it with 19 digits', () => {
  const run = snapshotOf([start(), value(1, 4.05e18)]);
  expect(run).toMatchObject({ values: { residual: 4.05e18 }, warnings: [] });
});

test('a day of 32 values is a small log, and its chart still has the one spike', () => {
  const [paced, history, lines] = [new PacedValues(), new History('id'), [start()]];
  for (let t = 0; t < 86_400; t += 4) {
    for (let i = 0; i < 32; i++) paced.take(`value ${i}`, t === 80_004 ? 1e9 : Math.sin(t));
    lines.push(...paced.due(t, false));
  }
  for (const line of [...lines, end(86_400, 1)]) history.take(lineOf(line));
  expect(jsonLines(lines).length).toBeLessThan(3e6);
  expect(history.detail(null, null).values[0].high.filter((one) => one > 1)).toEqual([1e9]);
});
