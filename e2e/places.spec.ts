import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { startSshServer } from '../scripts/lib/ssh-server.js';
import { appendLiveLog, appendLog, end, freshDir, start, steady } from '../tests/support/logs.ts';
import { checkProgram, isRunning, startCli, until } from '../tests/support/processes.ts';
import { compileShim } from '../tests/support/shims.ts';
import { launchApp } from './launch.ts';

let app, server;
test.afterEach(async () => {
  await app.close();
  server?.close();
});

async function addHost(name) {
  await app.page.getByRole('button', { name: 'Add a host' }).click();
  await app.page.getByLabel('Host, as you').fill(name);
  await app.page.keyboard.press('Enter');
}

test('a host is added, its run is shown through a dropped link, and is cancelled', async () => {
  const dir = freshDir();
  server = await startSshServer(freshDir(), { WARPWATCH_DIR: dir });
  app = await launchApp({ env: server.env });
  const { page, row } = app;
  const job = startCli(['run', 'counter', '--backend', 'cpu', '--seconds', '80'], { dir });
  await addHost('cluster');
  await expect(row('counter')).toContainText(/running.*cluster/is);

  server.cut();
  await expect(row('counter')).toContainText('disconnected');
  await expect(page.getByLabel('Devices')).toContainText('cluster is disconnected');
  server.link.state = 'up';
  await expect(row('counter')).toContainText('running');

  await row('counter').click();
  await expect(page.getByLabel('Progress over time')).toBeVisible();
  await page.getByRole('button', { name: 'Cancel' }).click();
  expect((await job.ended).code).toBe(130);
  await expect(page.locator('.title')).toContainText('cancelled');
});

test('a bad name is refused, and a refused key is not tried again until the user says', async () => {
  server = await startSshServer(freshDir());
  app = await launchApp({ env: server.env });
  const { page } = app;
  await addHost('a; b');
  await expect(page.getByRole('alert')).toContainText('not a name for ssh');
  await page.getByLabel('Host, as you').fill('wrong-key');
  await page.keyboard.press('Enter');
  await expect(page.getByLabel('Devices')).toContainText('refused your keys');
  await page.waitForTimeout(2500);
  expect(server.link.connections).toBe(1);
  await page.getByRole('button', { name: 'Try now' }).click();
  await expect.poll(() => server.link.connections).toBe(2);
});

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
  await page.getByLabel('Ranks').getByRole('button', { name: 'Rank 2' }).click();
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

test('a host is tested and edited, keeps its runs through a restart, and takes its copies with it', async () => {
  const [dir, profile] = [freshDir(), freshDir()];
  appendLog(dir, 'ended', start({ name: 'ended there' }), end(1, 1));
  appendLiveLog(dir, 'live', start({ name: 'live there' }), ...steady(0, 1, 5));
  server = await startSshServer(freshDir());
  app = await launchApp({ profile, env: server.env });
  await app.press('4');
  await app.button('Add a host').click();
  await app.page.getByLabel('Host, as you').fill('cluster');
  await app.page.getByLabel('Its folder').fill('/no/such');
  await app.button('Test').click();
  await expect(app.page.getByRole('alert')).toContainText('It has no folder /no/such');
  await app.button('Add').click();
  await expect(app.page.getByLabel('Hosts')).toContainText('It has no folder /no/such');

  await app.button('Edit cluster').click();
  await app.page.getByLabel('Its folder').fill(dir);
  await app.button('Test').click();
  await expect(app.page.getByRole('dialog')).toContainText('It has 2 recent runs');
  await app.page.getByRole('dialog').getByRole('button', { name: 'Save' }).click();
  await app.button('Runs').click();
  await expect(app.row('live there')).toContainText('running');
  await app.row('ended there').click();
  await expect(app.button('Export as CSV')).toBeVisible();
  await expect(app.button('Delete')).toBeHidden();
  await app.close();

  server.cut();
  app = await launchApp({ profile, env: server.env });
  await expect(app.row('live there')).toContainText('disconnected');
  await expect(app.row('ended there')).toContainText('done');
  const copies = () => readdirSync(join(server.env.XDG_CACHE_HOME, 'warpwatch', 'hosts'));
  expect(copies()).toHaveLength(1);
  await app.press('4');
  await app.button('Stop watching cluster').click();
  await expect.poll(copies).toEqual([]);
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
