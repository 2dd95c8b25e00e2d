// The bars of both SDKs and the monitor, on the same starts.
import { describe, expect, test } from 'vitest';
import { snapshotOf, start } from '../support/logs.ts';
import { startScenario } from '../support/processes.ts';

const TOTAL = 1000;
/** Each gives the changes before the steady work, which then takes a second a step. */
const STARTS = {
  'imports and a compile': [[13, 1]],
  'a second compile at the second step': [
    [13, 1],
    [21, 2],
  ],
  'a resumed count, in one large step': [[3, 500]],
  'a quick skip to a checkpoint': [200, 400, 600].map((done, at) => [3 + at / 5, done]),
};

describe.each(Object.entries(STARTS))('after %s', (_, early) => {
  const [endedAt, count] = early.at(-1);
  const work = Array.from({ length: 20 }, (_, step) => [endedAt + step + 1, count + step + 1]);
  const changes = [[0, 0], ...early, ...work];
  // One change tells a slow start from the work, and it takes three to tell a fast one.
  const firstRight = 1 + early.length + (early.length > 2 ? 2 : 0);
  const expectRight = (lefts) => {
    const misses = changes.map(([, done], at) => Math.abs(lefts[at] / (TOTAL - done) - 1));
    expect(Math.max(...misses.slice(firstRight))).toBeLessThan(0.02);
    expect(lefts[1] || 0).toBe(0);
  };

  test.each(['host', 'python/host'])('the bar of %s has the time left', async (kind) => {
    const program = startScenario(kind, 'time_left_of_its_input');
    program.child.stdin.end([TOTAL, ...changes.map((change) => change.join(' '))].join('\n'));
    expectRight((await program.ended).stdout.trim().split('\n').map(Number));
  });

  test('the monitor has the time left', () => {
    const log = [
      start({ total: TOTAL, tellsOfFlights: true }),
      ...changes.map(([t, done]) => ({ t, done })),
    ];
    expectRight(changes.map((_, at) => snapshotOf(log.slice(0, at + 2)).etaSeconds));
  });
});
