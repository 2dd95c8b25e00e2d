import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { pollLoopCases } from '../support/poll-loop-cases.ts';
import { scenario, scenarioCommand, startProgram } from '../support/processes.ts';
import { describeOnGpu, pythonLacks } from './gpu.ts';

function cooperativeCase(kind) {
  test('a cooperative solver is cancelled 50 times of 50, with all blocks at one sweep', async () => {
    const runs = (await scenario(kind, 'cooperative_cancels')).runs();
    expect(runs).toMatchObject(Array(50).fill({ state: 'cancelled' }));
  });
}

function realDriverCases(kind) {
  pollLoopCases(kind);
  cooperativeCase(kind);

  test('`wait` waits on a card with no memory left for the counters', async () => {
    expect((await scenario(kind, 'waits_with_no_memory')).stderr).toContain('is not counted');
  });

  test('100,000 blocks that tick at once count 100,000', async () => {
    expect((await scenario(kind, 'hundred_thousand_blocks')).runs()).toMatchObject([
      { state: 'done', done: 100_000 },
    ]);
  });

  test('progress stays live under CUDA_LAUNCH_BLOCKING=1', async () => {
    const program = await scenario(kind, 'blocked_in_copy', { env: { CUDA_LAUNCH_BLOCKING: '1' } });
    expect(new Set(program.lines().map(({ done }) => done)).size).toBeGreaterThanOrEqual(15);
  });
}

describeOnGpu('the C++ SDK on a real GPU', () => {
  realDriverCases('gpu');

  test.each([
    ['leaves an unread error of the program’s in place', 'keeps_last_error', { state: 'done' }],
    ['fails the run on a launch error', 'bad_launch', { state: 'failed' }],
    ['counts many streams and threads', 'many_streams', { state: 'done', done: 40_000 }],
  ])('%s', async (_, name, expected) => {
    expect((await scenario('gpu', name)).runs()).toMatchObject([expected]);
  });

  const hasSanitizer = spawnSync('compute-sanitizer', ['--version']).status === 0;
  test.for(['memcheck', 'racecheck', 'synccheck', 'initcheck'])(
    'compute-sanitizer’s %s is clean',
    async (tool, { skip }) => {
      skip(!hasSanitizer, 'compute-sanitizer is not installed');
      const args = ['--tool', tool, ...scenarioCommand('gpu', 'every_device_call')];
      const program = await startProgram('compute-sanitizer', args).ended;
      skip(/not supported/i.test(program.stdout), 'compute-sanitizer refuses this device');
      expect(program.stdout).toMatch(/SUMMARY: 0 (errors|hazards)/);
      expect(program.runs()).toMatchObject(Array(2).fill({ state: 'done', percent: 100 }));
    },
  );
});

describe.skipIf(pythonLacks('cupy'))('the Python SDK on a real GPU, with CuPy', () => {
  realDriverCases('python/gpu');
});

describe.skipIf(pythonLacks('numba'))('the Python SDK on a real GPU, with Numba', () => {
  cooperativeCase('python/numba');
});
