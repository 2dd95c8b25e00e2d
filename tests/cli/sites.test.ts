import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { which } from '../../scripts/lib/shell.js';
import { rankOf } from '../../src/core/jobs/job.ts';
import { appendLiveLog, appendLog, end, freshDir, start, steady } from '../support/logs.ts';
import { deadWriter } from '../support/places.ts';
import { checkProgram, cli, startCli, until } from '../support/processes.ts';
import { inPath, toolsWith } from '../support/tools.ts';

const viaShell = (command) => ['--host', 'far', '--via', command];

describe('Slurm', () => {
  const attempt = (id, count) =>
    start({
      ...deadWriter(),
      name: `${count}`,
      env: { SLURM_JOB_ID: id, ...(count && { SLURM_RESTART_COUNT: `${count}` }) },
    });

  test.each([
    [
      'with accounting',
      'exit 1',
      'printf "7|PREEMPTED\\n7.0|CANCELLED\\n7|FAILED\\n7.0|OUT_OF_MEMORY\\n"',
      ['preempted', 'out of memory'],
    ],
    ['without it', 'echo "7   TIMEOUT   0:00   1"', 'exit 1', ['requeued', 'time limit']],
  ])('each attempt of a requeued job has its own reason, %s', async (_, squeue, sacct, reasons) => {
    const dir = freshDir();
    for (const count of [0, 1]) appendLog(dir, `attempt${count}`, attempt('7', count));
    const listed = await cli(['list', '--json'], {
      dir,
      env: inPath(toolsWith({ squeue, sacct })),
    });
    expect(listed.json().map(({ job }) => job.reason)).toEqual(reasons);
  });

  test('squeue is asked for one user or one job, never for the whole queue', async () => {
    const dir = freshDir();
    for (const id of ['7', '8', '9']) appendLog(dir, id, attempt(id, 0));
    const squeue = `echo "$*" >>${dir}/asked; case $* in *-u*) echo "7 TIMEOUT 0:00 0"; echo "8 TIMEOUT 0:00 0" ;; *) echo "9 CANCELLED 0:00 0" ;; esac`;
    const listed = await cli(['list', '--json'], { dir, env: inPath(toolsWith({ squeue })) });
    expect(listed.json().map(({ job }) => job.reason)).toEqual([
      'time limit',
      'time limit',
      'cancelled',
    ]);
    for (const question of readFileSync(join(dir, 'asked'), 'utf8').trim().split('\n'))
      expect(question).toMatch(/ -u \S+ | -j 9$/);
  });

  test('pmi2 steps are told apart, and torchrun’s nodes are not', () => {
    const launchOf = (env) => rankOf({ SLURM_JOB_ID: '7', ...env }, 'node').launch;
    const step = { PMI_RANK: '0', PMI_SIZE: '2', SLURM_PROCID: '0', SLURM_STEP_NUM_TASKS: '2' };
    expect(launchOf({ ...step, SLURM_STEP_ID: '0' })).not.toBe(
      launchOf({ ...step, SLURM_STEP_ID: '1' }),
    );
    const node = (restarts) => ({
      RANK: '0',
      WORLD_SIZE: '2',
      MASTER_ADDR: 'a',
      TORCHELASTIC_RESTART_COUNT: restarts,
    });
    expect(launchOf(node('0'))).toBe(launchOf(node('1')));
  });
});

test.skipIf(!which('busybox'))(
  'on a host that has only BusyBox, a new run appears, and is cancelled',
  async () => {
    const [dir, applets] = [freshDir(), freshDir()];
    for (const name of execFileSync('busybox', ['--list'], { encoding: 'utf8' }).trim().split('\n'))
      if (name !== 'cksum') symlinkSync(which('busybox'), join(applets, name));
    appendLiveLog(dir, 'first', start(), ...steady(0, 1, 5));
    const flags = [
      ...viaShell(`env -i PATH=${applets} HOME=${applets} ${applets}/sh`),
      '--host-dir',
      dir,
    ];
    const options = { env: { XDG_CACHE_HOME: freshDir() } };
    const watch = startCli(['watch', '--json', ...flags], options);
    await until(() => watch.json().some(({ id }) => id === 'first@far'));
    appendLiveLog(dir, 'second', start(), ...steady(0, 1, 7));
    await until(() => watch.json().some(({ id, done }) => id === 'second@far' && done === 7));
    await cli(['cancel', 'second', ...flags], options);
    expect(existsSync(join(dir, 'second.cancel'))).toBe(true);
  },
);

test('a folder and a squeue that only the login profile knows of are found', async () => {
  const [home, dir] = [freshDir(), join(freshDir(), 'my runs')];
  mkdirSync(dir);
  const tools = toolsWith({ squeue: 'echo "7 TIMEOUT 0:00 0"' });
  writeFileSync(
    join(home, '.profile'),
    `echo Welcome\nexport WARPWATCH_DIR='${dir}' PATH=${tools}:$PATH\n`,
  );
  appendLog(dir, 'a', start({ env: { SLURM_JOB_ID: '7' } }), end(1, 1, 'failed'));
  const via = viaShell(`env -i PATH=/usr/bin:/bin HOME=${home} SHELL=/bin/sh sh`);
  const listed = await cli(['list', '--json', ...via], { env: { XDG_CACHE_HOME: home } });
  expect(listed.json()).toMatchObject([{ id: 'a@far', job: { state: 'TIMEOUT' } }]);
});

describe('a card that is off the bus is named, and the others are shown', () => {
  test('here', async () => {
    const env = { LD_LIBRARY_PATH: checkProgram('scripted-nvml'), SCRIPTED_LOST_CARD: '1' };
    expect((await cli(['devices'], { env })).stdout).toMatch(
      /GPU 0.*\n.*fallen off the bus.*\nScripted card B/,
    );
  });

  test('on a host, with its users', async () => {
    const tools = toolsWith({
      'nvidia-smi': `case $* in
        *compute-apps*) echo "4194303, GPU-b, 512" ;;
        -i*) echo "GPU-b, 5, 512, 1024, 40, 70, 300, 1000, 2000, 0x0, Card B" ;;
        *) echo "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error"; exit 255 ;;
      esac`,
    });
    const listed = await cli(['devices', '--json', ...viaShell('sh')], { env: inPath(tools) });
    expect(listed.json().filter(({ place }) => place)).toMatchObject([
      {
        name: 'Card B',
        problem: null,
        users: [{ pid: 4194303, memoryBytes: 2 ** 29, user: null }],
      },
      { name: 'GPU 0000:3B:00.0', problem: expect.stringContaining('off the bus'), celsius: null },
    ]);
  });
});

describe('lost runs', () => {
  const daysAgo = (days) => Date.now() / 1000 - days * 86_400;
  function lostLog(dir, id, days) {
    const path = appendLog(dir, id, start({ total: 9000 }), ...steady(0, 30, 100));
    utimesSync(path, daysAgo(days), daysAgo(days));
    return path;
  }

  test('are pruned only after one whole period of notice, unless the user asks', async () => {
    const dir = freshDir();
    const [old, recent] = [lostLog(dir, 'old', 400), lostLog(dir, 'recent', 5)];
    await cli(['prune', '--days', '30'], { dir });
    expect(existsSync(old)).toBe(true);
    utimesSync(join(dir, '.lost-runs-found'), daysAgo(31), daysAgo(31));
    await cli(['prune', '--days', '30'], { dir });
    expect([old, recent].map(existsSync)).toEqual([false, true]);

    const other = freshDir();
    const path = lostLog(other, 'old', 400);
    await cli(['prune', '--days', '30', '--lost'], { dir: other });
    expect(existsSync(path)).toBe(false);
  });

  test('keep their last count, and come back with their true rate', async () => {
    const dir = freshDir();
    lostLog(dir, 'a', 0.01);
    expect((await cli(['list', '--json'], { dir })).json()).toMatchObject([
      { state: 'lost', done: 3000 },
    ]);
    appendLiveLog(dir, 'first', start());
    const watch = startCli(['watch', '--json'], { dir });
    await until(() => watch.json().length > 0);
    appendLiveLog(dir, 'a', { t: 30.02, done: 3002 });
    const back = await until(() =>
      watch.json().find(({ id, state }) => id === 'a' && state === 'running'),
    );
    expect(back.etaSeconds).toBeCloseTo(60, 0);
    expect(back.etaHighSeconds).toBeLessThan(90);
  });
});
