import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commandOf, exec, isRising, kernelsOf, startExec } from '../support/exec.ts';
import { logPaths } from '../support/logs.ts';
import { checkProgram, scenarioCommand, startProgram, until } from '../support/processes.ts';
import { describeOnGpu, pythonLacks } from './gpu.ts';

const cuda = (name) => scenarioCommand('unaware', name);
const python = (name) => scenarioCommand('python/unaware', name);
const BOTH_WAYS = [[[]], [['--blocks']]];

async function expectUnchanged([file, ...args], ...before) {
  const [plain, watched] = await Promise.all([
    startProgram(file, args).ended,
    exec([...before, file, ...args]),
  ]);
  expect(plain.stdout).not.toBe('');
  expect([watched.code, watched.stdout], watched.stderr).toEqual([plain.code, plain.stdout]);
  return watched;
}

describeOnGpu('exec', () => {
  test.each(BOTH_WAYS)(
    'a static program is unchanged, and counted exactly, with %s',
    async (before) => {
      const program = await expectUnchanged(cuda('counts'), ...before);
      expect(program.code).toBe(7);
      expect(commandOf(program)).toMatchObject({
        backend: 'cuda',
        done: 12_345,
        activity: {
          complete: true,
          launched: 12_345,
          copiedBytes: 484,
          kernels: [{ name: 'add_one' }],
          failures: [],
        },
      });
    },
  );

  test.each(BOTH_WAYS)('graphs and resets work with %s', async (before) => {
    const { done, activity } = commandOf(await expectUnchanged(cuda('graph_and_reset'), ...before));
    expect([done, activity.launched, activity.failures]).toEqual([22, 22, []]);
  });

  test.skipIf(pythonLacks('torch')).each(BOTH_WAYS)(
    'PyTorch is unchanged with %s',
    async (before) => {
      const { activity, done } = commandOf(
        await expectUnchanged(python('torch_training'), ...before),
      );
      expect(activity).toMatchObject({ complete: true, launched: done });
      expect(done).toBeGreaterThan(500);
    },
  );

  test.skipIf(pythonLacks('cupy')).each(BOTH_WAYS)('CuPy is unchanged with %s', async (before) => {
    const { activity } = commandOf(await expectUnchanged(python('cupy_sums'), ...before));
    expect(activity.kernels.map(({ name }) => name).join()).toContain('cupy_');
  });

  test('a program that is linked with the driver is counted exactly', async () => {
    const program = await expectUnchanged([checkProgram('driver_api'), 'counts']);
    expect(commandOf(program).activity).toMatchObject({
      complete: true,
      launched: Number(program.stdout),
    });
  });

  for (const framework of ['torch', 'triton', 'cupy', 'jax']) {
    test.skipIf(pythonLacks(framework))(`${framework}’s launches are counted exactly`, async () => {
      const program = await exec(python(`${framework}_launches`));
      expect(commandOf(program), program.stderr).toMatchObject({
        done: 2345,
        activity: { complete: true, launched: 2345 },
      });
    });
  }

  for (const framework of ['torch', 'jax']) {
    test.skipIf(pythonLacks(framework))(
      `${framework}’s profiler gets all its kernels, and so do we`,
      async () => {
        const program = await expectUnchanged(python(`${framework}_profiler`));
        expect(Number(program.stdout)).toBeGreaterThan(0);
        expect(commandOf(program).activity.complete).toBe(true);
        expect(commandOf(program).done).toBeGreaterThan(2);
      },
    );
  }

  test('cuda-gdb attaches, and finds the kernel', async () => {
    const program = startExec(['sh', '-c', 'echo $$; exec "$@"', 'sh', ...cuda('hangs')]);
    await until(() => logPaths(program.dir).length > 0 && commandOf(program)?.activity.running[0]);
    const debug = ['-batch', '-nx', '-p', program.stdout.trim(), '-ex', 'info cuda kernels'];
    const { stdout, stderr } = await startProgram('cuda-gdb', debug).ended;
    expect(stdout, stderr).toMatch(/Active .*last_warp_hangs/);
    program.child.kill('SIGINT');
    await program.ended;
  });

  test.skipIf(pythonLacks('torch'))('PyTorch’s graphs work with --blocks', async () => {
    const { activity } = commandOf(await expectUnchanged(python('torch_graph'), '--blocks'));
    expect(activity.kernels).toContainEqual(
      expect.objectContaining({
        name: 'CUDA graph',
        launches: 5,
        holds: expect.arrayContaining([expect.stringContaining('cos')]),
      }),
    );
  });

  test('a million launches keep the log small', async () => {
    const program = await exec(cuda('million'));
    expect(commandOf(program).done).toBe(1_000_000);
    expect(statSync(logPaths(program.dir)[0]).size).toBeLessThan(50_000);
  });

  test('a GPU that is only opened, or hidden, is told of', async () => {
    expect(commandOf(await exec(cuda('opens_only'))).activity.verdict).toBe('idle');
    const hidden = await exec(cuda('opens_only'), { env: { CUDA_VISIBLE_DEVICES: '' } });
    expect(commandOf(hidden).activity.verdict).toBe('no-gpu');
  });

  test('a missing symbol that the program does without shows error 500, and gets no advice', async () => {
    const { stderr } = await expectUnchanged(cuda('misses_a_symbol'));
    expect(stderr).toMatch(
      /cuModuleGetGlobal of optional_table failed with error 500.*went on\.\n$/,
    );
  });

  test('a fault is the run’s error', async () => {
    expect(commandOf(await exec(cuda('faults'))).error.code).toBe(700);
  });

  test.each([{}, { CUDA_LAUNCH_BLOCKING: '1' }])(
    'a 5 s kernel rises to exactly its grid with %o',
    async (env) => {
      const program = await exec(['--blocks', ...cuda('five_seconds')], { env });
      const [kernel] = kernelsOf(program);
      expect(kernel).toMatchObject({ name: 'linger', state: 'done', done: kernel.total });
      expect(isRising(kernel.counts)).toBe(true);
      expect(new Set(kernel.counts).size).toBeGreaterThanOrEqual(50);
      expect(commandOf(program).activity.busySeconds).toBeGreaterThan(4.9);
    },
  );

  test('launches in one stream and in another each have their count', async () => {
    const kernels = kernelsOf(await exec(['--blocks', ...cuda('two_streams')]));
    expect(kernels.map(({ total }) => total / kernels[0].total)).toEqual([1, 4 / 3]);
    for (const { counts, total, done } of kernels) {
      expect([isRising(counts), counts.at(-1) <= total, counts.at(-1) > total / 2, done]).toEqual([
        true,
        true,
        true,
        total,
      ]);
    }
  });

  test('a long kernel is counted after short ones of its module were spared', async () => {
    const program = await expectUnchanged(cuda('short_then_long'), '--blocks');
    expect(kernelsOf(program)).toMatchObject([{ name: 'linger', percent: 100 }]);
  });

  describe.each(BOTH_WAYS)('with %s', (before) => {
    test.each(['waits_for_host', 'waits_for_a_new_stream', 'fills_the_card'])(
      '%s is not deadlocked',
      async (name) => {
        expect((await expectUnchanged(cuda(name), ...before)).code).toBe(0);
      },
    );
  });

  test('a block whose last warp hangs is named, while the program waits in cudaMemcpy', async () => {
    const program = startExec(['--blocks', ...cuda('hangs')]);
    await until(() => program.stderr.includes('block 17 has not finished'));
    expect(kernelsOf(program)).toMatchObject([{ state: 'stalled', done: 4095, total: 4096 }]);
    program.child.kill('SIGINT');
    expect((await program.ended).code).toBe('SIGINT');
  });

  test.skipIf(pythonLacks('torch'))(
    'torch.matmul has a live bar, and the same result',
    async () => {
      const kernel = kernelsOf(await expectUnchanged(python('torch_matmul'), '--blocks')).find(
        ({ name }) => /gemm/.test(name),
      );
      expect(kernel.percent).toBe(100);
      expect(new Set(kernel.counts).size).toBeGreaterThan(20);
    },
  );

  test('a program with the SDK keeps its own run, and gets no second one', async () => {
    const program = await exec(['--blocks', '--id', 'outer', checkProgram('hot_loop')]);
    expect(program.code, program.stderr).toBe(0);
    expect(
      program
        .runs()
        .map(({ parent }) => parent)
        .sort(),
    ).toEqual([null, 'outer']);
  });
});
