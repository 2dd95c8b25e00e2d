import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { logPaths } from './logs.ts';
import { cli, scenario, startScenario, until } from './processes.ts';

/** What must hold both against the scripted stand-in and on a real GPU. */
export function pollLoopCases(kind) {
  const runOf = async (name) => (await scenario(kind, name)).runs()[0];

  test('"not ready" is no error, and leaves the last error alone', async () => {
    expect(await runOf('not_ready')).toMatchObject({ state: 'done', error: null, backend: 'cuda' });
  });

  test('a kernel that returns at 400 of 1,000 ends the run at 40%', async () => {
    expect(await runOf('early_return')).toMatchObject({ state: 'done', done: 400, percent: 40 });
  });

  cancelCase(kind);
  stuckBlockCase(kind, 64);
  stuckBlockCase(kind, 100_000);

  test('counts past 2^31, 2^32 and 2^53 are exact, from the kernel to --json', async () => {
    const { dir } = await scenario(kind, 'huge_counts');
    const shown = (await cli(['replay', logPaths(dir)[0], '--json'])).json();
    expect([...new Set(shown.map(({ done }) => done).filter(Boolean))]).toEqual([
      2147483649,
      4294967297,
      '9007199254740993',
      '9223372036854775809',
    ]);
    expect(shown.at(-1)).toMatchObject({ total: '9223372036854775809', percent: 100 });
  });

  test('1,003 items in batches of 100 end at 1,003', async () => {
    expect(await runOf('unpublished_remainder')).toMatchObject({ done: 1003, percent: 100 });
  });

  test('leaving the scope does not wait for the kernel, and the run still ends whole', async () => {
    expect(await runOf('scope_closes_first')).toMatchObject({ state: 'done', done: 5 });
  });

  test('a program that exits with its kernel in flight has failed', async () => {
    expect(await runOf('exit_in_flight')).toMatchObject({
      state: 'failed',
      done: 2,
      error: { name: 'ProgramExited' },
    });
  });

  test('cudaDeviceReset with a run open does not crash the program', async () => {
    expect(await runOf('device_reset')).toMatchObject({ state: 'done', done: 5 });
  });

  test('a graph can be captured while a run is open, and its replays count', async () => {
    const runs = (await scenario(kind, 'graph_replay')).runs();
    expect(runs.find(({ name }) => name === 'graph')).toMatchObject({ state: 'done', done: 30 });
  });

  test('progress stays live while the program waits in a pageable copy', async () => {
    const lines = (await scenario(kind, 'blocked_in_copy')).lines();
    expect(new Set(lines.map(({ done }) => done)).size).toBeGreaterThanOrEqual(15);
    expect(lines.at(-1)).toMatchObject({ outcome: 'done', done: 20 });
  });

  test('a phase begins when the GPU reaches it, on any stream', async () => {
    expect(await runOf('phases_follow_the_gpu')).toMatchObject({ done: 2, phase: 'second' });
  });

  test('runs start and end without waiting for the program’s other kernels', async () => {
    const runs = (await scenario(kind, 'waits_for_its_own_alone')).runs();
    expect(runs).toMatchObject(Array(3).fill({ state: 'done', done: 1 }));
  });
}

export function cancelCase(kind) {
  test('cancel stops the kernel, and keeps its count', async () => {
    const program = startScenario(kind, 'until_cancelled');
    await until(() => program.runs()[0]?.done > 0);
    await cli(['cancel', basename(logPaths(program.dir)[0], '.jsonl')], { dir: program.dir });
    expect(await program.ended).toMatchObject({ code: 0, stderr: '' });
    expect(program.runs()[0].state).toBe('cancelled');
    expect(program.runs()[0].done).toBeGreaterThan(0);
  });
}

export function stuckBlockCase(kind, blocks) {
  test(`block 17 of ${blocks} hangs while the program waits in a copy, and is named`, async () => {
    const program = startScenario(kind, `stuck_block_of_${blocks}`);
    const { dir } = program;
    await until(() => program.code !== undefined || logPaths(dir).length > 0);
    const waited = await cli(['wait', basename(logPaths(dir)[0], '.jsonl'), '--stall'], { dir });
    expect(waited, program.stderr).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('block 17 has not'),
    });
    expect(program.runs()).toMatchObject([
      {
        state: 'stalled',
        etaSeconds: null,
        stuckBlocks: { count: 1, blocks: [17] },
      },
    ]);
    // No exact count can be copied now, and of the last stores to a stripe, an earlier may land last.
    const [{ done }] = program.runs();
    expect(done).toBeLessThan(blocks);
    expect(done).toBeGreaterThanOrEqual(blocks - 1 - Math.floor(blocks / 10_000));
  });
}
