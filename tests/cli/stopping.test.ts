// A stop is for the job's whole tree of processes.
import { describe, expect, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { commandOf, startExec } from '../support/exec.ts';
import { cli, isRunning, LAUNCHER, startProgram, until } from '../support/processes.ts';

const shell = (script) => startExec(['--quiet', 'sh', '-c', script]);
const pidsOf = (job, count) => until(() => job.json().length >= count && job.json());
const runOf = async ({ dir }) => (await cli(['list', '--json'], { dir })).json()[0];

async function cancel(job, ...flags) {
  const { id } = await until(() => runOf(job));
  return (await cli(['cancel', id, '--json', ...flags], { dir: job.dir })).json()[0];
}

const WITH_A_WORKER = `import os, time, warpwatch
with warpwatch.Run("job"):
    os.system("true")
    if os.fork() == 0:
        os.setsid()
        print(os.getpid(), flush=True)
    time.sleep(60)`;

describe('Force stop leaves nothing of', () => {
  test.each([
    [
      'a shell’s children',
      2,
      () => shell(`trap '' INT; sh -c 'echo $$; sleep 60 & echo $!; wait'; true`),
    ],
    [
      'a daemon, whose parent is gone',
      1,
      () => shell(`trap '' INT; (setsid sleep 60 & echo $!); sleep 60`),
    ],
    [
      'a child that dropped the environment',
      1,
      () => shell(`trap '' INT; env -i sleep 60 & echo $!; wait`),
    ],
    [
      'a job that forks without pause',
      50,
      () => shell(`trap '' INT; while :; do sleep 60 & echo $!; sleep 0.01; done`),
    ],
    [
      'the worker of a program with the SDK',
      1,
      () => startProgram(pythonTool('python'), ['-c', WITH_A_WORKER]),
    ],
  ])('%s', async (_, count, start) => {
    const job = start();
    await pidsOf(job, count);
    expect((await cancel(job, '--force')).state).toBe('cancelled');
    expect(job.json().filter(isRunning)).toEqual([]);
  });
});

describe('Cancel', () => {
  test('ends a script’s background jobs, which ignore Ctrl+C', async () => {
    const job = shell('sleep 60 & echo $!; sleep 60 & echo $!; wait');
    const pids = await pidsOf(job, 2);
    await cancel(job);
    await until(() => commandOf(job).state === 'cancelled');
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('ends a job whose exec was started in a script’s background', async () => {
    const line = '"$@" exec --quiet sh -c "echo \\$\\$; exec sleep 60" & wait';
    const job = startProgram('sh', ['-c', line, 'sh', LAUNCHER]);
    const [pid] = await pidsOf(job, 1);
    await cancel(job);
    await until(() => commandOf(job).state === 'cancelled');
    expect(isRunning(pid)).toBe(false);
  });

  test('lets a child save, though its shell has gone', async () => {
    const saver = `process.on("SIGINT", () => setTimeout(() => (console.log(7), process.exit()), 700)); console.log(1); setInterval(() => {}, 99)`;
    const job = shell(`"${process.execPath}" -e '${saver}' & wait`);
    await pidsOf(job, 1);
    await cancel(job);
    expect((await job.ended).json()).toEqual([1, 7]);
    expect(commandOf(job).state).toBe('cancelled');
  });

  test('says what is left, and Force stop still ends it', async () => {
    const job = shell(`(trap '' TERM; exec sleep 60) & echo $!; wait`);
    const [pid] = await pidsOf(job, 1);
    await cancel(job);
    await until(() => commandOf(job).notes.length > 0);
    expect(await runOf(job)).toMatchObject({
      state: 'cancelling',
      canForceStop: true,
      notes: [expect.stringContaining(`sleep (${pid})`)],
    });
    expect((await cancel(job, '--force')).state).toBe('cancelled');
    expect(isRunning(pid)).toBe(false);
  });
});

test.each([
  ['aborts', 'ulimit -c 0; kill -ABRT $$', { state: 'failed', error: { name: 'SIGABRT' } }],
  ['exits with 3', 'exit 3', { state: 'failed', error: { name: 'Exit code 3' } }],
  ['exits with 130', 'exit 130', { state: 'cancelled' }],
  ['ends well', 'exit 0', { state: 'done' }],
])('a command that handles a Ctrl+C and then %s has that outcome', async (_, ending, expected) => {
  const job = shell(`trap 'go=1' INT; echo 1; until [ "$go" ]; do sleep 0.05; done; ${ending}`);
  await pidsOf(job, 1);
  job.child.kill('SIGINT');
  expect(commandOf(await job.ended)).toMatchObject(expected);
});
