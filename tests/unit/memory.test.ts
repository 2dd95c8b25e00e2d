import { expect, test } from 'vitest';
import { MemoryTrend } from '../../src/core/run/memory-trend.ts';
import { formatOutOfMemory } from '../../src/core/words/memory.ts';
import { MemoryRecorder } from '../../src/exec/idle/memory-recorder.ts';
import { end, snapshotOf, start } from '../support/logs.ts';

const [GIB, CARD] = [2 ** 30, 80];
const holding = (held, more = {}) => ({
  ...{ uuid: 'a', heldBytes: Math.round(held * GIB), freeBytes: (CARD - held) * GIB },
  ...{ age: 0, capBytes: null, ...more },
});

/** The first warning for a job that holds `heldAt(t)` GiB. */
function firstWarning(heldAt, seconds, { startsAt = 0, etaAt = () => null } = {}) {
  const [recorder, trend] = [new MemoryRecorder(), new MemoryTrend()];
  for (let t = 0; t < seconds; t += Math.max(0.5, seconds / 20_000)) {
    for (const line of recorder.due(t, [holding(heldAt(t))], t < startsAt)) trend.take(line);
    const memory = trend.memory(true, 40, etaAt(t));
    if (memory?.outInSeconds != null) return { t, ...memory };
  }
  return null;
}

test.each([
  ['in 45 s', 45, (share) => 20 + 60 * share],
  ['in an hour', 3600, (share) => 20 + 60 * share],
  ['in three days', 259_200, (share) => 20 + 60 * share],
  ['at the end of each of 40 epochs', 7200, (share) => 20 + 1.5 * Math.floor(40 * share)],
  [
    'under peaks that are given back',
    3600,
    (share) => 20 + 60 * share + (Math.floor(share * 300) % 3 ? 0 : 5),
  ],
  ['after a warm-up', 1200, (share) => 40 * (1 - Math.exp(-share * 100)) + 40 * share],
])('a leak that fills the card %s is told early, and the time is right', (_, seconds, heldAt) => {
  const { t, outInSeconds } = firstWarning((now) => heldAt(now / seconds), seconds);
  expect(t).toBeLessThan(seconds / 2);
  expect(Math.abs(outInSeconds / (seconds - t) - 1)).toBeLessThan(0.25);
});

test.each([
  ['warms up and levels off', (t) => 70 * (1 - Math.exp(-t / 8))],
  ['meets a longer batch ever more seldom', (t) => 30 + 5 * Math.log(1 + Math.floor(t))],
  ['takes one step up, to validate', (t) => (t < 300 ? 40 : 75)],
  ['fills and empties in each epoch', (t) => 30 + (t % 8) * 5],
  ['fills and empties in each long epoch', (t) => (t < 30 ? 70 : 30 + ((t - 30) % 200) / 5)],
  ['creeps, and would take days', (t) => 30 + t / 10_000],
])('a job that %s is not warned', (_, heldAt) => {
  expect(firstWarning(heldAt, 2000)).toBeNull();
});

test('weights that load at an even pace are no leak', () => {
  const heldAt = (t) => Math.min(70, t);
  expect(firstWarning(heldAt, 500)).not.toBeNull();
  expect(firstWarning(heldAt, 500, { startsAt: 72 })).toBeNull();
});

test('a leak is placed in the run, and is no news to a job that ends first', () => {
  const heldAt = (t) => 20 + t / 15;
  expect(formatOutOfMemory(firstWarning(heldAt, 900, { etaAt: () => 2000 }))).toBe(
    'out of memory in about 12 minutes, at 61% of the run',
  );
  expect(firstWarning(heldAt, 800, { etaAt: (t) => 800 - t })).toBeNull();
});

test('an epoch’s bar neither hides a leak nor places it', () => {
  const recorder = new MemoryRecorder();
  const log = Array.from({ length: 450 }, (_, t) => {
    const round = Math.floor(t / 60) + 1;
    const bar = { bar: `${round}`, site: 1, round, done: t % 60, total: 60, initial: 0 };
    const memory = recorder.due(t, [holding(20 + t / 15)], false);
    return [{ type: 'progress', t, ...bar }, ...memory, { t, done: t }];
  });
  const { memory } = snapshotOf([start({ tellsOfFlights: true }), ...log.flat()]);
  expect(memory).toMatchObject({ outInSeconds: expect.closeTo(450, -2), outAtPercent: null });
});

test('the card with the least room counts, with all of the job’s processes on it', () => {
  const holdings = [
    holding(60, { uuid: 'b' }),
    holding(10, { age: 9 }),
    holding(30, { freeBytes: 40 * GIB, capBytes: 35 * GIB }),
  ];
  expect(new MemoryRecorder().due(1, holdings, false)).toMatchObject([
    { bytes: 40 * GIB, limitBytes: 45 * GIB, isCapped: true },
  ]);
});

test.each([
  ['torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 MiB. GPU 0 has', true],
  ['cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8 bytes', true],
  ['MemoryError: Unable to allocate 8 TiB', false],
])('%s is named for the GPU’s memory: %s', (raised, isNamed) => {
  const { error } = snapshotOf([
    start(),
    { type: 'activity', t: 1, verdict: 'worked', launched: 1, busySeconds: 1, copiedBytes: 0 },
    { type: 'traceback', text: `Traceback:\n  File "a.py", line 1, in f\n${raised}\n` },
    end(1, 1, 'failed', { error: { name: 'Exit code 1' } }),
  ]);
  expect([error.name === 'Out of GPU memory', !!error.hint]).toEqual([isNamed, isNamed]);
});
