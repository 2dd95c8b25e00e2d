import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { startSshServer } from '../scripts/lib/ssh-server.js';
import { appendLiveLog, freshDir, start, steady } from '../tests/support/logs.ts';
import { isRunning, startCli, until } from '../tests/support/processes.ts';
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
