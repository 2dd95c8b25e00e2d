import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lineOf } from '../../src/core/log/schema.ts';
import { History } from '../../src/core/run/history.ts';
import { logPaths } from '../support/logs.ts';
import { pollLoopCases } from '../support/poll-loop-cases.ts';
import { checkProgram, cli, scenario, startScenario, until } from '../support/processes.ts';

describe.each([
  ['C++', 'scripted'],
  ['Python', 'python/scripted'],
])('the %s poll loop, against a scripted stand-in for CUDA', (_, kind) => {
  const runOf = async (name) => (await scenario(kind, name)).runs()[0];

  pollLoopCases(kind);

  test('progress moves though the driver holds the launch and the program sleeps', async () => {
    const counts = (await scenario(kind, 'held_launch')).lines().map(({ done }) => done);
    expect([...new Set(counts.filter(Boolean))]).toEqual([1, 2, 3]);
  });

  test('the card’s sensors are kept with the run, and what it does not give is left out', async () => {
    const env = { LD_LIBRARY_PATH: checkProgram('scripted-nvml') };
    const history = new History('id');
    for (const line of (await scenario(kind, 'keeps_sensors', { env })).lines())
      history.take(lineOf(line));
    const { celsius, watts, throttles } = history.detail([0, history.tracker.t], null).sensors;
    expect([celsius[0], celsius.at(-1), watts.at(-1)]).toEqual([null, 91, null]);
    expect(throttles).toMatchObject([{ name: 'heat' }]);
  });

  test('the counter does not decide the end', async () => {
    expect(await runOf('full_count_is_not_the_end')).toMatchObject({ state: 'done', done: 10 });
  });

  test('error 702 at 37% fails the run there, with the watchdog hint', async () => {
    expect(await runOf('error_702')).toMatchObject({
      state: 'failed',
      percent: 37,
      error: {
        code: 702,
        name: expect.stringMatching(/Launch_?Timeout/i),
        hint: expect.stringMatching(/watchdog/),
      },
    });
  });

  test('error 999 at 37% fails the run there', async () => {
    expect(await runOf('error_999')).toMatchObject({
      state: 'failed',
      percent: 37,
      error: { code: 999, name: expect.stringMatching(/Unknown/i) },
    });
  });

  test('a kernel that ignores a cancel stays "cancelling"', async () => {
    const { dir, runs } = startScenario(kind, 'ignores_cancel');
    await until(() => runs()[0]?.done > 0);
    const id = basename(logPaths(dir)[0], '.jsonl');
    await cli(['cancel', id], { dir });
    expect(runs()[0].state).toBe('cancelling');
    const forced = await cli(['cancel', id, '--force', '--json'], { dir });
    expect(forced.json()).toMatchObject([{ state: 'cancelled', done: 250 }]);
  });

  test('ticks left unpublished are counted once the count goes quiet', async () => {
    expect((await runOf('quiet_count_is_recounted')).done).toBe(63);
  });

  test('a store that arrives late does not lower the count', async () => {
    expect((await runOf('stores_out_of_order')).done).toBe(8);
  });

  test('with no memory to count in, the job goes on, and the count is unknown', async () => {
    const { stderr, runs } = await scenario(kind, 'out_of_memory');
    expect(stderr).toMatch(/^warpwatch: progress on the GPU is not counted[^\n]+\n$/);
    expect(runs()[0]).toMatchObject({ state: 'done', done: null, percent: null });
  });

  test.each([
    ['with no memory to count in', 'waits_with_no_memory'],
    ['when it cannot follow the launch', 'waits_when_it_cannot_follow'],
  ])('`wait` waits, and sees the fault, %s', async (_, name) => {
    expect(await runOf(name)).toMatchObject({ state: 'failed', error: { code: 702 } });
  });

  test('under a watchdog, long launches get one warning, and short ones none', async () => {
    expect((await scenario(kind, 'long_launches')).stderr).toMatch(
      /^warpwatch: .*display watchdog.*\n$/,
    );
    expect((await scenario(kind, 'short_launches')).stderr).toBe('');
  });
});
