import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toJsonCount } from '../../src/core/log/count.ts';
import { fractionOf } from '../../src/core/snapshot/snapshot.ts';
import { formatProgress } from '../../src/core/words/format.ts';
import { end, jsonLines, snapshotOf, start } from '../support/logs.ts';

test('5,068 of 5,080 is 99%, during the run and after it', () => {
  expect(snapshotOf([start({ total: 5080 }), { t: 1, done: 5068 }]).percent).toBe(99);
  expect(snapshotOf([start({ total: 5080 }), end(1, 5068)]).percent).toBe(99);
});

test('a full count is 100% only once the run has ended', () => {
  expect(snapshotOf([start({ total: 10 }), { t: 1, done: 10 }]).percent).toBe(99);
  expect(snapshotOf([start({ total: 10 }), end(1, 10)]).percent).toBe(100);
});

test('a total of 0 gives no NaN', () => {
  const running = snapshotOf([start({ total: 0 }), { t: 0, done: 0 }]);
  const ended = snapshotOf([start({ total: 0 }), end(0, 0)]);
  expect([running.percent, running.rate, fractionOf(running)]).toEqual([null, null, null]);
  expect([ended.percent, ended.rate, fractionOf(ended)]).toEqual([100, null, 1]);
});

test('more done than the total keeps the true count, with a note and no bar past its end', () => {
  const run = snapshotOf([start({ total: 100 }), ...[1, 2, 3].map((t) => ({ t, done: t * 50 }))]);
  expect(run).toMatchObject({ done: 150, percent: 99, etaSeconds: null });
  expect(run.notes).toEqual(['More was counted than the total: 150 of 100.']);
  expect(fractionOf(run)).toBe(1);
});

test('any 64-bit count reaches the screen exactly, quoted or not', () => {
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 64n - 1n), fc.boolean(), (count, quoted) => {
      const spelling = quoted ? `"${count}"` : count;
      const run = snapshotOf(`${jsonLines([start()])}{"t":1,"done":${spelling}}\n`);
      expect(run.done).toBe(toJsonCount(count));
      expect(formatProgress(run).replaceAll(',', '')).toBe(String(count));
    }),
    { seed: 11 },
  );
});
