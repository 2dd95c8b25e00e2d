// Each job runs bare, with the SDK and under exec, and must come out the same.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freshDir } from '../support/logs.ts';
import { CLI, cli, scenarioCommand, startProgram } from '../support/processes.ts';

const EXEC = [process.execPath, CLI, 'exec', '--quiet', '--'];
const BAR = { WARPWATCH_BAR: '1' };
const DONE = { state: 'done', skippedLines: 0 };

/** `shell` starts it, `env` is for the SDK, and `run` is what its log must say. */
const JOBS = {
  holds_off_sigterm: { run: DONE },
  is_terminated_in_a_long_call: { run: { state: 'failed', error: { name: 'SIGTERM' } } },
  handles_sigterm: { run: DONE },
  chains_its_handler: { run: DONE },
  terminates_a_worker: { run: DONE },
  starts_a_child: { run: DONE },
  has_lost_its_reader: {
    shell: 'exec 3> >(:); wait $!; exec "$@" 2>&3 3>&-',
    env: { ...BAR, WARPWATCH_BLOCK_MAP: 'perhaps' },
    run: DONE,
  },
  closes_its_descriptors: { shell: 'exec "$@" 2>/dev/null', env: BAR, run: { ...DONE, done: 750 } },
  starts_with_no_streams: {
    shell: 'exec "$@" <&- >&- 2>&-',
    env: BAR,
    run: { ...DONE, done: 700 },
  },
  moves_and_limits_its_files: { shell: 'exec "$@" 2>/dev/null' },
  aborts: { shell: 'ulimit -c 0; exec "$@"', run: { state: 'lost' } },
  exits_in_mid_run: { run: { state: 'failed' } },
};

function filesIn(dir) {
  const names = readdirSync(dir, { recursive: true }).filter((name) =>
    statSync(join(dir, name)).isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
}

async function outcomeOf(command, shell, env) {
  const cwd = freshDir();
  const { dir, code, stdout, stderr } = await startProgram(
    'bash',
    ['-c', shell, 'bash', ...command],
    { cwd, env },
  ).ended;
  return { dir, seen: { code, stdout, stderr, files: filesIn(cwd) } };
}

describe.each([
  ['C++', 'awkward'],
  ['Python', 'python/awkward'],
])('a %s job', (_, kind) => {
  test.each(Object.entries(JOBS))('that %s', async (name, { shell = 'exec "$@"', env, run }) => {
    const job = scenarioCommand(kind, name);
    const [bare, withSdk, underExec, withBoth] = await Promise.all([
      outcomeOf(job, shell, { BARE: '1' }),
      outcomeOf(job, shell, env),
      outcomeOf([...EXEC, ...job], shell, { BARE: '1' }),
      outcomeOf([...EXEC, ...job], shell, env),
    ]);
    expect(bare.seen.stderr).toBe('');
    expect([withSdk.seen, underExec.seen, withBoth.seen]).toEqual(Array(3).fill(bare.seen));
    if (!run) return;
    const runs = (await cli(['list', '--json'], { dir: withSdk.dir })).json();
    expect(runs).toMatchObject(Array(Math.max(1, runs.length)).fill(run));
  });
});
