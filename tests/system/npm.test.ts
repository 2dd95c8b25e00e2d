// Outside the checkout, as a user installs it, with no install script.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packageForNpm } from '../../scripts/lib/packages.js';
import { npm, tool } from '../../scripts/lib/shell.js';
import * as api from '../../src/monitor/index.ts';
import { bareAndWatched, INHERITANCE_CHECK } from '../support/bare-and-watched.ts';
import { appendLog, end, freshDir, start } from '../support/logs.ts';
import { startProgram } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';

const SLOW_MS = 900_000;
const outside = mkdtempSync(join(tmpdir(), 'warpwatch-user-'));
afterAll(() => rmSync(outside, { recursive: true, force: true }), 60_000);

const call = ([file, ...args], cwd) =>
  execFileSync(file, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

function install(name, source) {
  const project = join(outside, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  call(
    npm('install', '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', source),
    project,
  );
  const bin = join(project, 'node_modules', '.bin', 'warpwatch');
  return {
    project,
    warpwatch: (args, options) => startProgram(bin, args, { cwd: project, ...options }).ended,
  };
}

/** Of the files as they are now, committed or not. */
function repository() {
  const repo = join(outside, 'repo');
  const files = call(
    ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'],
    ROOT,
  ).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    mkdirSync(dirname(join(repo, file)), { recursive: true });
    cpSync(join(ROOT, file), join(repo, file));
  }
  const git = [
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@localhost',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'test']])
    call([...git, ...args], repo);
  return `git+${pathToFileURL(repo)}`;
}

async function expectMatmul(warpwatch, options) {
  const run = await warpwatch(['run', 'matmul', '--seconds', '0.5', '--json'], options);
  expect(run.code, run.stderr).toBe(0);
  expect(run.json().at(-1)).toMatchObject({ name: 'matmul', state: 'done', percent: 100 });
  return run;
}

function namesExportedIn(project) {
  const script = `console.log(Object.keys(await import('warpwatch')).join())`;
  return call([process.execPath, '--input-type=module', '-e', script], project).trim().split(',');
}

describe('from npm pack', () => {
  let project, warpwatch;
  beforeAll(
    () => void ({ project, warpwatch } = install('packed', packageForNpm(outside))),
    SLOW_MS,
  );

  test('it runs a workload at once, and brings no Electron', async () => {
    expect((await expectMatmul(warpwatch)).stderr).not.toContain('builds itself');
    expect(existsSync(join(project, 'node_modules', 'electron'))).toBe(false);
    expect((await warpwatch(['exec', 'true'])).stderr).toContain('never used CUDA');
  });

  test('it has the page for a browser', async () => {
    const { dir } = await warpwatch(['exec', '--id', 'job', 'true']);
    expect((await warpwatch(['report', 'job'], { dir })).stdout).toContain('id="warpwatch-report"');
  });

  test('a job inherits an ignored signal, a limit and a closed stream', async () => {
    const bin = join(project, 'node_modules', '.bin', 'warpwatch');
    const [bare, watched] = await bareAndWatched(INHERITANCE_CHECK, [], [bin]);
    expect(watched).toEqual(bare);
  });

  test('the API is an export, and has types that catch a mistake', () => {
    expect(namesExportedIn(project)).toEqual(Object.keys(api).sort());
    const dir = freshDir();
    appendLog(dir, 'a', start({ total: 2 }), end(1, 2));
    cpSync(join(ROOT, 'examples', 'node', 'follow.mjs'), join(project, 'follow.mjs'));
    expect(call([process.execPath, 'follow.mjs', dir], project)).toBe('job: done, 100%\n');

    writeFileSync(
      join(project, 'typed.ts'),
      `import { Monitor, type Snapshot } from 'warpwatch';
      const runs: Snapshot[] = new Monitor({ hosts: [{ name: 'gpu1' }] }).snapshots();
      // @ts-expect-error It may be unknown.
      export const eta: number = runs[0].etaSeconds;`,
    );
    const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules', '@types')];
    call(
      [
        ...tool('typescript', 'tsc'),
        '--noEmit',
        '--strict',
        '--module',
        'nodenext',
        ...types,
        'typed.ts',
      ],
      project,
    );
  });

  test('an outside CMake project finds the SDK in it', async () => {
    const source = join(
      project,
      'node_modules',
      'warpwatch',
      'examples',
      'cpp',
      'host_threads.cpp',
    );
    writeFileSync(
      join(project, 'CMakeLists.txt'),
      `cmake_minimum_required(VERSION 3.20)
      project(outside CXX)
      find_package(warpwatch REQUIRED)
      add_executable(primes "${source}")
      target_link_libraries(primes warpwatch::warpwatch)`,
    );
    call(
      [
        'cmake',
        '-B',
        'build',
        `-Dwarpwatch_DIR=${(await warpwatch(['sdk', 'cmake'])).stdout.trim()}`,
      ],
      project,
    );
    call(['cmake', '--build', 'build'], project);
    const { dir } = await startProgram(join(project, 'build', 'primes'), ['1000']).ended;
    expect((await warpwatch(['list', '--json'], { dir })).json()).toMatchObject([
      { results: { primes: 168 } },
    ]);
  });
});

test(
  'from a git URL it builds itself once, at first use, also for two commands at once',
  async () => {
    const { project, warpwatch } = install('cloned', repository());
    expect(namesExportedIn(project)).toEqual(Object.keys(api).sort());
    // This is also the test of a build with no nvcc.
    const options = { env: { WARPWATCH_CUDA: '0' } };
    const runs = await Promise.all([
      expectMatmul(warpwatch, options),
      expectMatmul(warpwatch, options),
    ]);
    expect(runs.filter(({ stderr }) => stderr.includes('builds itself'))).toHaveLength(1);
    expect(runs[0].json().at(-1).backend).toBe('cpu');
  },
  SLOW_MS,
);
