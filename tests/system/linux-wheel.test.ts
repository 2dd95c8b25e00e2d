// The wheel that holds the command, in a clean environment outside the checkout, with no Node on the PATH.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  CAN_BUILD_LINUX_WHEEL,
  OLD_SYSTEM,
  packageLinuxWheel,
} from '../../scripts/lib/linux-wheel.js';
import { pythonTool } from '../../scripts/lib/python.js';
import { bareAndWatched, INHERITANCE_CHECK } from '../support/bare-and-watched.ts';
import { commandOf, scripted } from '../support/exec.ts';
import { freshDir } from '../support/logs.ts';
import { startProgram, until } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';
import { dataIn, onceServing } from '../support/serving.ts';
import { markedLine } from '../support/stuck.ts';

describe.skipIf(!CAN_BUILD_LINUX_WHEEL)('the Linux wheel', () => {
  let outside, wheel, venv, tool, PATH;
  const start = (command, args, options) =>
    startProgram(command, args, { cwd: outside, env: { PATH, PYTHONPATH: undefined }, ...options });
  const warpwatch = (args, options) => start('warpwatch', args, options);

  beforeAll(() => {
    outside = mkdtempSync(join(tmpdir(), 'warpwatch-user-'));
    [wheel, venv] = [packageLinuxWheel(outside).path, join(outside, 'my env')];
    execFileSync(pythonTool('python'), ['-m', 'venv', venv]);
    execFileSync(join(venv, 'bin', 'python'), [
      '-m',
      'pip',
      'install',
      '--quiet',
      '--no-index',
      wheel,
    ]);
    tool = join(venv, 'libexec', 'warpwatch');
    const system = join(outside, 'system');
    mkdirSync(system);
    for (const name of readdirSync('/usr/bin').filter(
      (one) => !/^(node|npm|npx|cmake|cc|c\+\+|g\+\+)/.test(one),
    ))
      symlinkSync(join('/usr/bin', name), join(system, name));
    PATH = `${join(venv, 'bin')}:${system}`;
  }, 900_000);
  afterAll(() => rmSync(outside, { recursive: true, force: true }), 60_000);

  test('is under PyPI’s limit, and has its runtime’s licences', () => {
    expect(statSync(wheel).size).toBeLessThan(100e6);
    const licences = join(tool, 'runtime', 'licenses');
    expect(readFileSync(join(licences, 'nodejs', 'LICENSE'), 'utf8')).toContain('Node.js');
    expect(readFileSync(join(licences, 'GPL-3.0'), 'utf8')).toContain('Version 3');
    expect(existsSync(join(licences, 'libstdcxx', 'RUNTIME.LIBRARY.EXCEPTION'))).toBe(true);
  });

  test('loads on glibc 2.28, with nothing else of the system’s', () => {
    const [libraries, native] = [join(OLD_SYSTEM, 'lib64'), join(tool, 'out', 'native')];
    const onOldGlibc = (...args) =>
      spawnSync(
        join(libraries, 'ld-2.28.so'),
        ['--inhibit-cache', '--library-path', libraries, ...args],
        { encoding: 'utf8' },
      );
    const script = `
      for (const name of ['warpwatch.node', 'warpwatch-inject.so', 'warpwatch-preload.so'])
        try { process.dlopen({ exports: {} }, process.argv[1] + '/' + name) } catch (error) { if (!/self-register/.test(error)) throw error }
      console.log(process.report.getReport().header.glibcVersionRuntime)`;
    expect(onOldGlibc(join(tool, 'runtime', 'bin', 'node'), '-e', script, native)).toMatchObject({
      stdout: '2.28\n',
      stderr: '',
    });
    for (const name of ['warpwatch-parent', 'warpwatch-terminal'])
      expect(onOldGlibc('--list', join(native, name))).toMatchObject({ status: 0, stderr: '' });
  });

  test('runs exec, why, serve and report on a job that hangs', async () => {
    expect((await start('sh', ['-c', 'command -v node']).ended).stdout).toBe('');
    const [dir, line] = [freshDir(), markedLine('python/stuck_scenarios.py', 'worker')];
    const script = join(ROOT, 'tests', 'python', 'stuck_scenarios.py');
    const job = warpwatch(
      ['exec', '--id', 'job', '--stall-after', '2s', '--', 'python', script, 'forked_worker'],
      { dir },
    );
    const server = await onceServing(warpwatch(['serve', '--port', '0'], { dir }));
    await until(async () => (await server.changes()).runs[0]?.state === 'stalled');
    expect((await server.ask()).text).toContain('<title>Warpwatch</title>');
    expect((await warpwatch(['why', 'job'], { dir }).ended).stdout).toContain(line);
    expect(dataIn((await warpwatch(['report', 'job'], { dir }).ended).stdout)).toContain(line);
    await server.call('cancel', 'job');
    expect((await job.ended).runs()).toMatchObject([{ state: 'cancelled' }]);
  });

  test('sees a program’s launches, runs a workload, and gives the SDKs', async () => {
    const { activity } = commandOf(await warpwatch(['exec', '--', ...scripted('works')]).ended);
    expect(activity).toMatchObject({ complete: true, verdict: 'worked' });
    const run = await warpwatch(['run', 'matmul', '--seconds', '0.3', '--json']).ended;
    expect(run.json().at(-1)).toMatchObject({ state: 'done', percent: 100 });
    expect(
      existsSync(join((await warpwatch(['sdk', 'include']).ended).stdout.trim(), 'warpwatch.hpp')),
    ).toBe(true);
    const example = join(ROOT, 'examples', 'python', 'host_loop.py');
    expect((await start('python', ['-I', example, '1000']).ended).runs()).toMatchObject([
      { results: { primes: 168 } },
    ]);
  });

  test('a job inherits all that it would, also through a link as pipx makes', async () => {
    const link = join(outside, 'linked');
    symlinkSync(join(venv, 'bin', 'warpwatch'), link);
    const [bare, watched] = await bareAndWatched(INHERITANCE_CHECK, [], [link]);
    expect(watched).toEqual(bare);
  });
});
