// The real wrapper and the real injected library, on a scripted driver.
import { existsSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { NATIVE_PATHS } from '../../src/system/shipped-paths.ts';
import {
  commandOf,
  exec,
  isRising,
  kernelsOf,
  scripted,
  scriptedToolkit,
  startExec,
} from '../support/exec.ts';
import { logPaths } from '../support/logs.ts';
import { cli, until } from '../support/processes.ts';

const options = () => ({ env: scriptedToolkit() });
const run = (name, ...flags) => exec([...flags, ...scripted(name)], options());
/** Its long kernels each last until a line on stdin. */
const startUntilTold = (name, ...flags) =>
  startExec([...flags, ...scripted(name)], { env: { ...scriptedToolkit(), UNTIL_TOLD: '1' } });
async function endKernelOnceSaid(program, words) {
  await until(() => words.test(program.stderr));
  program.child.stdin.write('\n');
}
const runningIn = (program) =>
  logPaths(program.dir).length > 0 && commandOf(program)?.activity.running[0];

test.each([
  ['starts_only', 'no-gpu', 'It started CUDA, but opened no GPU.'],
  ['opens_only', 'idle', 'It opened the GPU but launched nothing.'],
])('%s has the verdict %s', async (name, verdict, words) => {
  const program = await run(name);
  expect(program.code).toBe(0);
  expect(commandOf(program).activity.verdict).toBe(verdict);
  expect(program.stderr).toContain(words);
});

test('launches, time, bytes and failed calls are recorded, and the kernel in flight is named', async () => {
  const program = startUntilTold('works');
  expect(await until(() => runningIn(program))).toMatchObject({
    name: 'solve',
    grid: [200, 1, 1],
    whyNoBar: expect.stringContaining('--blocks'),
  });
  program.child.stdin.write('\n');
  const { activity, ...command } = commandOf(await program.ended);
  expect(command).toMatchObject({ state: 'done', done: 1001, device: 'Scripted GPU', error: null });
  expect(activity).toMatchObject({
    complete: true,
    launched: 1001,
    copiedBytes: 3 << 20,
    running: [],
    kernels: [
      { name: 'solve', launches: 1, estimated: false },
      { name: 'blink<2>', launches: 1000, estimated: true },
    ],
    failures: [
      { call: 'cuModuleGetGlobal', subject: 'optional_table', code: 500, status: 'recovered' },
      { call: 'cuLaunchKernel', subject: 'blink<2>', code: 1, status: 'recovered' },
    ],
  });
  expect(activity.kernels[0].seconds).toBeGreaterThan(1.49);
  expect(activity.busyShare).toBeGreaterThan(0.1);
  expect(activity.busyShare).toBeLessThan(0.7);
  expect(program.stderr).toMatch(/error 500.*went on\.\n.*error 1 .*went on\.\n.*Check the arg/);
});

test('a million launches are all counted, with few events and a small log', async () => {
  const program = await run('million');
  expect(commandOf(program).activity.launched).toBe(1_000_000);
  expect(Number(program.stdout)).toBeLessThan(20_000);
  expect(statSync(logPaths(program.dir)[0]).size).toBeLessThan(50_000);
});

test('the launches of child processes and of successive contexts add up', async () => {
  const twice = ['sh', '-c', '"$@" & "$@"; wait', 'sh', ...scripted('resets')];
  expect(commandOf(await exec(twice, options()))).toMatchObject({
    done: 6,
    activity: { launched: 6 },
  });
});

test('exit() in a signal handler does not hang, wherever in a launch the signal lands', async () => {
  for (let i = 0; i < 25; i++) expect((await run('exits_in_a_handler')).code).toBe(6);
});

test('a fault names its kernel, and is the run’s error', async () => {
  const { error, activity } = commandOf(await run('faults'));
  expect(error).toMatchObject({ code: 700, name: 'cudaErrorIllegalAddress' });
  expect(activity.failures).toMatchObject([{ call: 'kernel', subject: 'wild', status: 'fatal' }]);
});

test('a call that fails just before the program does is seen, and not called the cause', async () => {
  const { error, activity } = commandOf(await run('misses_a_symbol'));
  expect(error).toMatchObject({ code: null, name: 'Exit code 5' });
  expect(activity.failures).toMatchObject([{ code: 500, subject: 'table', status: 'last' }]);
});

// The patch is built with nvcc.
describe.skipIf(!existsSync(NATIVE_PATHS.patch))('--blocks', () => {
  test('a long kernel gets a run, and short ones of its module are spared', async () => {
    const program = await run('works', '--blocks');
    const [kernel, ...others] = kernelsOf(program);
    expect(kernel).toMatchObject({ name: 'solve', state: 'done', done: 200, percent: 100 });
    expect(logPaths(program.dir).some((path) => path.includes(kernel.parent))).toBe(true);
    expect(isRising(kernel.counts) && new Set(kernel.counts).size > 2).toBe(true);
    expect(others).toEqual([]);
    expect(Number(program.stdout)).toBeLessThan(3);
  });

  test('streams side by side each have their count', async () => {
    const kernels = kernelsOf(await run('two_streams', '--blocks'));
    expect(kernels).toMatchObject([
      { done: 100, total: 100 },
      { done: 300, total: 300 },
    ]);
  });

  test('a stall names its block, and cancelling the kernel interrupts the program', async () => {
    const program = startExec(['--blocks', ...scripted('hangs')], options());
    await until(() => program.stderr.includes('block 17 has not finished'));
    const stalled = (await cli(['list', '--json'], { dir: program.dir }))
      .json()
      .find((one) => one.parent);
    expect(stalled).toMatchObject({ state: 'stalled', done: 63, etaSeconds: null });
    await cli(['cancel', stalled.id], { dir: program.dir });
    expect((await program.ended).code).toBe('SIGINT');
    expect(program.runs().map(({ state }) => state)).toEqual(['cancelled', 'cancelled']);
  });

  test('a kernel with no bar says why', async () => {
    const program = startUntilTold('no_bars', '--blocks');
    await endKernelOnceSaid(program, /Running sealed, 200 blocks.*could not patch it/);
    await endKernelOnceSaid(program, /Running resident, 1 block.*All its blocks run at once/);
    expect(kernelsOf(await program.ended)).toEqual([]);
  });

  test('a persistent kernel is not patched, since that could show nothing', async () => {
    expect((await run('persists', '--blocks')).stdout).toBe('0\n');
  });

  test('a long kernel that alternates with a short one of its module has a bar each time', async () => {
    const program = await run('alternates', '--blocks');
    expect(kernelsOf(program).map(({ done }) => done)).toEqual([200, 200, 200, 200]);
    expect(program.stdout).toBe('1\n');
  });

  test('a graph keeps only its own modules from being patched', async () => {
    expect(kernelsOf(await run('builds_a_graph_by_hand', '--blocks'))).toMatchObject([
      { name: 'solve', percent: 100 },
    ]);
  });

  test('--kernel counts only what it names', async () => {
    const program = startUntilTold('works', '--kernel', 'gemm');
    await endKernelOnceSaid(program, /does not match --kernel/);
    expect(kernelsOf(await program.ended)).toEqual([]);
    expect(kernelsOf(await run('works', '--kernel', 'gemm', '--kernel', 'solv'))).toHaveLength(1);
  });

  test('a program that uses the SDK is not counted twice', async () => {
    const program = await run('uses_the_sdk', '--blocks', '--id', 'outer');
    const inner = program.runs().filter(({ parent }) => parent === 'outer');
    expect(inner.map(({ name }) => name)).toEqual(['own']);
  });
});
