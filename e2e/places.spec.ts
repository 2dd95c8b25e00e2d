import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { appendLiveLog, appendLog, end, freshDir, start, steady } from '../tests/support/logs.ts';
import { checkProgram, isRunning, startCli, until } from '../tests/support/processes.ts';
import { compileShim } from '../tests/support/shims.ts';
import { launchApp } from './launch.ts';

let app;
test.afterEach(() => app.close());

test('ranks in a shared folder are one row, with the straggler and the time limit', async () => {
  app = await launchApp();
  const { page, row } = app;
  const [shared, now] = [freshDir(), Date.now()];
  for (const rank of [0, 1, 2]) {
    const env = {
      SLURM_JOB_ID: '999999999',
      SLURM_JOB_END_TIME: `${Math.round(now / 1000) + 60}`,
      SLURM_PROCID: `${rank}`,
      SLURM_STEP_NUM_TASKS: '3',
    };
    const first = start({
      name: 'solver',
      total: 10_000,
      startedAt: new Date(now).toISOString(),
      env,
    });
    appendLiveLog(shared, `r${rank}`, first, ...steady(0, 10, rank === 1 ? 10 : 50));
  }
  await app.answerFileDialogs({ open: shared });
  await page.keyboard.press('4');
  await page.getByRole('button', { name: 'Add a folder' }).click();
  await page.keyboard.press('1');
  await expect(row('solver')).toContainText(/after its time limit.*3 ranks; rank 1 is slowest/);
  await row('solver').click();
  await page.getByLabel('Each rank’s progress').getByRole('button', { name: 'Rank 2' }).click();
  await expect(page.getByLabel('About this run')).toContainText('2 of 3');
});

test('a folder that hangs is named, and holds up neither other runs nor quitting', async () => {
  const [shared, hangs] = [freshDir(), join(freshDir(), 'hangs')];
  for (const id of 'abcdefgh') appendLiveLog(shared, id, start({ name: `far ${id}` }));
  app = await launchApp({
    env: { LD_PRELOAD: compileShim('hung_folder'), HANG_DIR: shared, HANG_SWITCH: hangs },
  });
  const { page, row } = app;
  await app.answerFileDialogs({ open: shared });
  await page.keyboard.press('4');
  await page.getByRole('button', { name: 'Add a folder' }).click();
  await page.keyboard.press('1');
  await expect(row('far h')).toContainText(/running/i);

  writeFileSync(hangs, '');
  await expect(page.getByText('The folder does not answer')).toBeVisible();
  await expect(row('far h')).toContainText(/disconnected/i);
  appendLiveLog(app.dir, 'own', start({ name: 'near' }));
  await expect(row('near')).toContainText(/running/i);
  const { pid } = app.electron.process();
  await app.electron.evaluate(({ app }) => void setTimeout(() => app.quit()));
  await until(() => !isRunning(pid));
});

test('a cancel on a frozen link, and a command that never gives a shell, each say so', async () => {
  const [dir, profile] = [freshDir(), freshDir()];
  const pidFile = join(profile, 'pid');
  appendLiveLog(dir, 'live', start({ name: 'live there' }), ...steady(0, 1, 5));
  const hosts = [
    { name: 'pod', dir, via: `[ -e ${pidFile} ] && exit; echo $$ >${pidFile}; exec sh` },
    { name: 'waiter', via: 'while echo waiting; do sleep 1; done' },
  ];
  writeFileSync(join(profile, 'settings.json'), JSON.stringify({ hosts }));
  app = await launchApp({ profile });
  await expect(app.row('live there')).toContainText('running');
  const pid = Number(readFileSync(pidFile, 'utf8'));
  process.kill(pid, 'SIGSTOP');
  await app.button('Cancel').click();
  await expect(app.button('Sending…')).toBeVisible();
  await expect(app.page.getByRole('alert')).toContainText(
    'pod did not answer, so the run may not be cancelled',
  );
  process.kill(pid, 'SIGKILL');
  await expect(app.page.getByLabel('Devices')).toContainText(
    /waiter is disconnected.*no answer for 30 s/s,
    { timeout: 45_000 },
  );
});

test('a folder that is added again by another path gives no second row', async () => {
  app = await launchApp();
  const [shared, link] = [freshDir(), join(freshDir(), 'link')];
  symlinkSync(shared, link);
  appendLog(shared, 'a', start(), end(1, 1));
  await app.press('4');
  for (const open of [shared, link]) {
    await app.answerFileDialogs({ open });
    await app.button('Add a folder').click();
    await app.button(`Stop watching ${open}`).waitFor();
  }
  await expect(app.page.getByLabel('Folders')).toContainText(`It is the same folder as ${shared}`);
  await app.press('1');
  await expect(app.row('job')).toHaveCount(1);
});

test('a card shows who uses it, with a link to the run', async () => {
  const users = join(freshDir(), 'users');
  app = await launchApp({
    env: { LD_LIBRARY_PATH: checkProgram('scripted-nvml'), SCRIPTED_USERS: users },
  });
  const driver = join(checkProgram('scripted-driver'), 'libcuda.so.1');
  const script = `LD_PRELOAD=${driver} sleep 60 & echo $! 4194303 >${users}; wait`;
  const job = startCli(['exec', '--name', 'my job', 'sh', '-c', script], { dir: app.dir });
  const list = app.page.getByRole('list', { name: 'Who uses Scripted card A' });
  await expect(list.getByRole('listitem')).toContainText([
    new RegExp(`${userInfo().username}\\s*1.5 GiB\\s*my job\\s*sleep 60`),
    /4194303.*cannot be seen from here/s,
  ]);
  await list.getByRole('button', { name: 'my job' }).click();
  await expect(app.page.getByRole('heading', { level: 1 })).toHaveText('my job');
  await app.answerDialogs(true);
  await app.button('Cancel').click();
  await job.ended;
});
