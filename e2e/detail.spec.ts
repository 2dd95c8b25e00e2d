import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  appendLiveLog,
  appendLog,
  end,
  freshDir,
  start,
  steady,
  still,
} from '../tests/support/logs.ts';
import { checkProgram } from '../tests/support/processes.ts';
import { ROOT } from '../tests/support/scratch.ts';
import { expect, test } from './fixtures.ts';

test.use({ appEnv: { CUDA_VISIBLE_DEVICES: '', LD_LIBRARY_PATH: checkProgram('scripted-nvml') } });

const job = (day, fields) => start({ total: 1000, startedAt: `2026-01-0${day}`, ...fields });

test('a stall is notified, and names its block in the list and on the map', async ({ app }) => {
  await app.electron.evaluate(({ Notification }) => {
    Notification.prototype.show = function () {
      globalThis.told = `${this.title}: ${this.body}`;
    };
  });
  await app.start('stall', 0.5);
  await expect(app.row('stall')).toContainText(/stalled.*block 17 has not finished/s);
  expect(await app.electron.evaluate(() => globalThis.told)).toMatch(/has stalled.*block 17/);
  await app.row('stall').click();
  const map = app.page.getByRole('region', { name: 'Blocks' });
  await expect(map.getByRole('img').locator('.stuck')).toHaveAttribute('title', 'Block 17');
  await expect(map).toContainText(/1,023 finished\s*1 running\s*0 waiting/);

  await app.button('Where is it stuck?').click();
  await expect(app.page.getByLabel('Where it is')).toContainText(/block 17 has not.*As of/s);
  await app.page.getByText('Stacks', { exact: true }).click();
  await expect(app.page.getByText('warpwatch run stall')).toBeVisible();
  await expect(app.page.getByText(/idle threads/)).toHaveCount(0);
});

test('an answer from an earlier stall is not shown as that of this one', async ({ app }) => {
  const startedAt = new Date(Date.parse('2026-12-25T20:59:19Z') - 30_000).toISOString();
  copyFileSync(join(ROOT, 'tests', 'fixtures', 'why', 'halo.why'), join(app.dir, 'halo.why'));
  appendLiveLog(
    app.dir,
    'halo',
    job(1, { name: 'halo', startedAt }),
    ...steady(0, 2, 9),
    ...still(3, 60, 18),
  );
  await app.row('halo').click();
  await expect(app.page.getByLabel('Where it is')).toContainText('halo.cu:2');
  appendLog(app.dir, 'halo', ...steady(61, 63, 9, 18));
  await expect(app.page.getByLabel('Where it was')).toContainText('halo.cu:2');
  await expect(app.button('Look again')).toBeVisible();
  appendLog(app.dir, 'halo', ...still(64, 900, 36));
  await expect(app.button('Where is it stuck?')).toBeVisible();
  await expect(app.page.getByText('halo.cu:2')).toHaveCount(0);
});

test('charts share a cursor, zoom, come back to live, and lay a run over', async ({ app }) => {
  const { page } = app;
  appendLog(app.dir, 'before', job(1), ...steady(0, 20, 50), end(20, 1000));
  appendLiveLog(
    app.dir,
    'now',
    job(2),
    { type: 'phase', t: 0, name: 'solve' },
    ...steady(0, 8, 100),
  );
  await page.locator('[data-run=now]').click();
  await expect(page.getByRole('region', { name: 'Phases' })).toContainText('solve');
  await expect(page.getByRole('region', { name: 'About' })).toContainText('2 times as fast');

  async function pointAt(share) {
    const box = await page.locator('.u-over').first().boundingBox();
    await page.mouse.move(box.x + box.width * share, box.y + 30, { steps: 3 });
  }
  // The charts are drawn a moment after each change, and only a move reads them again.
  const expectAt = (share, texts) =>
    expect(async () => {
      await pointAt(0.1);
      await pointAt(share);
      await expect(page.locator('figcaption')).toContainText(texts, { timeout: 200 });
    }).toPass({ timeout: 20_000 });
  await expectAt(0.5, [/(39|40).*%\s+at 0:0[34]/s, /100\/s\s+at 0:0[34]/s]);

  await page.mouse.down();
  await pointAt(0.75);
  await page.mouse.up();
  await expectAt(0.5, [/at 0:0(4\.9|5\.0)/]);
  await page.getByRole('button', { name: 'Back to live' }).click();

  await page.getByLabel('Lay another run').selectOption('before');
  await expectAt(0.25, [/100\/s\s+against (49|50|51)/]);
});

test('a run shows the sensors of its own card, with the cause of a slowdown', async ({ app }) => {
  const strip = app.page.getByRole('region', { name: 'Devices' });
  await expect(strip).toContainText(/card A.*91 °C.*Power\s*–.*Slowed by heat.*card B.*72 W/s);
  for (const [uuid, shown] of [
    ['GPU-cool', /35 °C/],
    ['GPU-hot', /91 °C.*Slowed by heat/s],
  ]) {
    appendLiveLog(
      app.dir,
      uuid,
      start({ name: uuid }),
      { type: 'device', backend: 'cuda', uuid },
      ...steady(0, 2, 5),
    );
    await app.row(uuid).click();
    await expect(app.page.getByRole('region', { name: 'Over time' })).toContainText(shown);
    await app.page.keyboard.press('Escape');
  }
});

test('a sent log opens as text, exports, and is deleted only after asking', async ({ app }) => {
  const { page } = app;
  const name = '<img src=x onerror=alert(1)>';
  const sent = appendLog(freshDir(), 'sent', job(1, { name }), end(2, 1000));
  const saved = join(freshDir(), 'out.csv');
  await app.answerFileDialogs({ open: sent, save: saved });
  await page.getByRole('button', { name: 'Open a log' }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(name);

  await page.getByRole('button', { name: 'Export as CSV' }).click();
  await expect.poll(() => existsSync(saved)).toBe(true);
  expect(readFileSync(saved, 'utf8')).toContain('2,1000,1000,100,500,,done');

  await app.answerDialogs(false);
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect.poll(app.questions).toEqual([`Delete “${name}”?`]);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(name);
  await app.answerDialogs(true);
  await page.keyboard.press('Delete');
  await expect(page.getByText('No runs yet')).toBeVisible();
  expect(existsSync(sent)).toBe(true);
});
