import { describe, expect, test } from 'vitest';
import { end, snapshotOf, start, steady, still, waves } from '../support/logs.ts';

const after = (...lines) => snapshotOf([start({ total: 1e6 }), ...lines.flat()]);

describe('the estimate', () => {
  test('is withheld until there is evidence', () => {
    expect(after(steady(0, 0.06, 1000))).toMatchObject({ rate: null, etaSeconds: null });
  });

  test.each([{}, { initial: 5e6 }])('of a run resumed at 5M of 10M is 46 s after 4 s', (fields) => {
    const run = snapshotOf([start({ total: 1e7, ...fields }), ...steady(0, 4, 1e5, 5e6)]);
    expect(run.etaSeconds).toBeCloseTo(46, 0);
    expect(run.etaLowSeconds).toBeLessThan(46);
    expect(run.etaHighSeconds).toBeGreaterThan(46);
    expect(run.rate).toBeCloseTo(1e5, -2);
  });

  test('comes within a quarter of a second', () => {
    expect(after(steady(0, 0.2, 1e4)).etaSeconds / 100).toBeCloseTo(1, 1);
  });

  test('is not made from the speed inside the first wave', () => {
    expect(after(still(0, 20, 0), steady(20, 21, 1e5)).etaSeconds).toBeCloseTo(189, 0);
  });

  test('counts down between waves', () => {
    expect(after(waves(20, 1e5, 65)).etaSeconds).toBeCloseTo(135, 0);
    expect(after(waves(20, 1e5, 75)).etaSeconds).toBeCloseTo(125, 0);
  });

  test('follows a lasting change of speed', () => {
    const run = after(steady(0, 60, 5000), steady(60, 70, 1000, 3e5));
    expect(run.etaSeconds / 690).toBeCloseTo(1, 1);
  });

  test('leaves out a suspension', () => {
    const pause = { type: 'pause', t: 3610, seconds: 3600 };
    const run = after(steady(0, 10, 1e4), pause, steady(3610, 3611, 1e4, 1e5));
    expect(run.etaSeconds).toBeCloseTo(89, 0);
  });
});

describe('a stall', () => {
  const brisk = steady(0, 10, 1000);

  test('is 5 s of silence after 50 updates a second, and withdraws the estimate', () => {
    expect(after(brisk, still(10, 12, 1e4)).state).toBe('running');
    expect(after(brisk, still(10, 15, 1e4))).toMatchObject({
      state: 'stalled',
      stillSeconds: 5,
      rate: null,
      etaSeconds: null,
      etaHighSeconds: null,
    });
  });

  test('ends when the count moves', () => {
    expect(after(brisk, still(10, 15, 1e4), { t: 15.1, done: 10_001 }).state).toBe('running');
  });

  test('is not the wait between waves 20 s apart, but is a wave that never comes', () => {
    for (let t = 1; t < 100; t++) expect(after(waves(20, 1e5, t)).state).toBe('running');
    expect(after(waves(20, 1e5, 60), still(60, 125, 3e5)).state).toBe('stalled');
  });

  test('is not excused by a slow start', () => {
    expect(after(still(0, 30, 0), steady(30, 45, 1000), still(45, 50, 15e3)).state).toBe('stalled');
  });

  test.each([
    ['before the first tick', [], 0],
    ['in a new phase', [...brisk, { type: 'phase', t: 10, name: 'save' }], 1e4],
    ['after the last tick', steady(0, 10, 1e5), 1e6],
  ])('takes a minute %s', (_, lines, done) => {
    expect(after(lines, still(10, 55, done)).state).toBe('running');
    expect(after(lines, still(10, 75, done)).state).toBe('stalled');
  });

  test.each([
    [
      [
        { type: 'pause', t: 18, seconds: 8 },
        { t: 18, done: 1e4 },
      ],
    ],
    [[{ t: 7200, done: 1e4 }]],
  ])('is not invented by sleep', (lines) => expect(after(brisk, lines).state).toBe('running'));

  test('is not claimed where ticks are being missed', () => {
    expect(after({ type: 'blind', message: 'no memory' }, still(0, 100, 0)).state).toBe('running');
  });

  test('names its blocks only from a map that is as new as the count', () => {
    const map = {
      type: 'blocks',
      t: 11,
      grid: [8, 8, 1],
      finished: 63,
      cells: 'a',
      unfinished: [17],
    };
    const stuck = (done) => after(brisk, { ...map, done }, still(10, 15, 1e4)).stuckBlocks;
    expect(stuck(1e4)).toEqual({ count: 1, blocks: [17], grid: [8, 8, 1] });
    expect(stuck(9000)).toBeNull();
  });

  test('is over once the run has ended', () => {
    expect(after(brisk, still(10, 15, 1e4), end(15, 1e4))).toMatchObject({
      state: 'done',
      stillSeconds: null,
    });
  });
});

test('a log that was started again hours into its run still shows a stall', () => {
  expect(after(steady(9000, 9010, 10, 5e5), still(9011, 9030, 500_100)).state).toBe('stalled');
});
