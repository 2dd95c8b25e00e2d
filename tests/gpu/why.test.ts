import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { which } from '../../scripts/lib/shell.js';
import { exec, startExec } from '../support/exec.ts';
import {
  scenarioCommand,
  startProgram,
  startScenario,
  checkProgram,
  until,
} from '../support/processes.ts';
import { idOf, markedLine, untilStalled, whyOf } from '../support/stuck.ts';
import { inPath, toolsWith } from '../support/tools.ts';
import { startHook } from '../support/webhook.ts';
import { describeOnGpu, pythonLacks } from './gpu.ts';

const inKernels = (mark) => markedLine('native/hanging_kernels.cuh', mark);
const inPython = (mark) => markedLine('python/verdict_scenarios.py', mark);
const python = (name) => scenarioCommand('python/verdict', name);
const UNAWARE = { env: { WITH_SDK: '0', no_proxy: '127.0.0.1' } };
const LONG = { timeout: 390_000 };

async function expectRightResult(job) {
  job.child.stdin.end('\n');
  expect(await job.ended).toMatchObject({ code: 0, stdout: 'RIGHT\n' });
  expect(job.runs()).toMatchObject([{ state: 'done' }]);
}

/** The host reads its input meanwhile, so only --force looks inside. */
async function lookOftenAt(job, line) {
  const id = await untilStalled(job);
  expect(await whyOf(job, id)).toMatchObject({ needsForce: true, finding: null });
  for (let look = 1; look <= 50; look++) {
    const { summary, gaps } = await whyOf(job, id, '--force');
    expect(summary, `look ${look}`).toContain(line);
    // On a shared card, one missed stop leaves open whether the kernel waits.
    expect(gaps.filter((gap) => !gap.includes('Asking again may tell'))).toEqual([]);
  }
  await expectRightResult(job);
}

/** A first launch, which is no stall, once it is old enough for a look. */
async function longKernel(name) {
  const env = { WARPWATCH_TEST_SECONDS: '380' };
  const job = startExec(['--quiet', checkProgram('look_scenarios'), name], { env });
  const isLong = ({ stall, quiet }) => (stall ?? quiet)?.kernelSeconds > 4;
  await until(() => job.runs().some(isLong), 60_000);
  return { job, id: await idOf(job) };
}

async function expectKernelRight(job) {
  job.child.stdin.end('\n');
  expect(await job.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('RIGHT') });
}

describeOnGpu('whether a kernel waits or works', () => {
  test.each([
    ['flag_spin', 'waits', 'await_flag'],
    ['lock_spin', 'waits', 'await_lock'],
    ['backoff', 'waits', 'await_with_naps'],
    ['missed_arrival', 'waits', 'await_arrival'],
    ['counted_spin', 'works', 'await_and_count'],
    ['long_loop', 'works', 'scramble'],
    ['stream_memory', 'works', 'sweep'],
  ])('plain why finds that %s %s, and logs that', async (name, finding, kernel) => {
    const { job, id } = await longKernel(name);
    const why = await whyOf(job, id);
    expect(why).toMatchObject({ finding, gaps: [] });
    expect(why.summary).toMatch(new RegExp(`^The kernel ${kernel} .* look_scenarios\\.cu:\\d+`));
    if (finding === 'works') expect(why.summary).not.toMatch(/ spins? at /);
    await until(() => job.lines().some((line) => line.type === 'look' && line.finding === finding));
    await expectKernelRight(job);
  });

  test('a healthy kernel that is far longer than before is found to work', async () => {
    const { job, id } = await longKernel('growing_input');
    expect((await whyOf(job, id)).summary).toContain('is working');
    await expectKernelRight(job);
  });

  test(
    '50 looks at a working kernel never find it waiting, and leave its result right',
    LONG,
    async () => {
      const { job, id } = await longKernel('long_loop');
      for (let look = 1; look <= 50; look++)
        expect((await whyOf(job, id)).finding, `look ${look}`).toBe('works');
      await expectKernelRight(job);
    },
  );
});

describeOnGpu('why', () => {
  describe.each([
    ['with the SDK', (name) => startScenario('verdict', name)],
    ['under exec', (name) => startExec([checkProgram('verdict_scenarios_disabled'), name])],
  ])('%s', (_, start) => {
    test.each([
      [
        'divergent_barrier',
        `block 0, warp 1 spins at ${inKernels('exchange, second warp')}; its other warp waits at the barrier at ${inKernels('exchange, first warp')}`,
      ],
      [
        'named_barriers',
        `block 17, warp 0 waits at the barrier at ${inKernels('pipeline, producer')}; its other 3 warps wait at the barrier at ${inKernels('pipeline, consumers')}`,
      ],
      ['barrier_in_a_graph', `block 77 spins at ${inKernels('stage')}`],
      ['lock_never_released', ` spin at ${inKernels('accumulate')}`],
      ['host_never_answers', `block 0 spins at ${inKernels('receive')}`],
    ])('%s', async (name, words) => {
      const job = start(name);
      const why = await whyOf(job, await untilStalled(job));
      expect(why.summary).toContain(words);
      expect(why).toMatchObject({ places: [{ cudaCall: 'cudaDeviceSynchronize' }], gaps: [] });
    });

    test('50 looks at a hung job leave its result right', LONG, () =>
      lookOftenAt(start('goes_on_when_told'), inKernels('receive')),
    );
  });

  test('a debugger that runs out of time leaves the GPU working', async () => {
    // On a quick machine a whole look takes half a second, so the debugger starts late.
    const late = toolsWith({
      'cuda-gdb': `sleep 0.7; exec '${which('cuda-gdb') ?? '/usr/local/cuda/bin/cuda-gdb'}' "$@"`,
    });
    const env = { ...inPath(late), WARPWATCH_DEBUGGER_SECONDS: '1' };
    const job = startProgram(checkProgram('verdict_scenarios'), ['goes_on_when_told'], { env });
    expect((await whyOf(job, await untilStalled(job), '--force')).gaps).toContainEqual(
      expect.stringContaining('took too long'),
    );
    await expectRightResult(job);
  });
});

describe.skipIf(pythonLacks('torch', 'triton'))('why, with PyTorch', () => {
  test('a Triton kernel has its Python line', async () => {
    const job = startScenario('python/verdict', 'triton_flag_never_set');
    await until(() => job.stdout, 60_000);
    const { summary } = await whyOf(job, await untilStalled(job));
    expect(summary).toMatch(new RegExp(` relay.*block 37.* ${inPython('relay')}`));
  });

  test('a Triton lock on atomic_cas, whose registers change as it spins, waits', async () => {
    const job = startScenario('python/verdict', 'triton_lock_never_released');
    await until(() => job.stdout, 60_000);
    expect(await whyOf(job, await untilStalled(job))).toMatchObject({
      finding: 'waits',
      summary: expect.stringContaining(inPython('guarded_add')),
    });
  });

  test('50 looks at a hung job leave its result right', LONG, () =>
    lookOftenAt(startScenario('python/verdict', 'goes_on_when_told'), inPython('accrue')),
  );

  test('--kill-on-stall on a loader that hangs sends one message, frees the GPU and exits 3', async () => {
    const hook = await startHook();
    const flags = ['--stall-after', '5s', '--kill-on-stall', '--notify', hook.url];
    const job = await exec([...flags, ...python('loader_worker_blocks')], UNAWARE);
    expect(job.code).toBe(3);
    expect(hook.json()).toMatchObject([
      { event: 'stall', text: expect.stringContaining(inPython('loader worker')) },
    ]);
    const users = execFileSync('nvidia-smi', ['--query-compute-apps=pid', '--format=csv,noheader'])
      .toString()
      .split('\n');
    const { places } = await whyOf(job, await idOf(job));
    expect(places.flatMap(({ pids }) => pids).filter((pid) => users.includes(String(pid)))).toEqual(
      [],
    );
  });

  test('with the default limit, it leaves healthy training alone, and keeps its sensors', async () => {
    const hook = await startHook();
    const job = await exec(
      ['--kill-on-stall', '--notify', hook.url, ...python('slow_shards')],
      UNAWARE,
    );
    expect([job.code, hook.json()]).toMatchObject([0, [{ event: 'end' }]]);
    expect(job.lines().find(({ type }) => type === 'sensors').clockMhz).toBeGreaterThan(100);
  });
});
