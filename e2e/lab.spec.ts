import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { freshDir } from '../tests/support/logs.ts';
import { expect, test, violationsIn } from './fixtures.ts';

test('the last lane freezes with the flush off and moves with it on', async ({ app }) => {
  const { page } = app;
  const lane = page.getByRole('region', { name: 'This machine' }).locator('[data-lane=flushed]');
  async function runWith(flush) {
    await page.getByLabel('Last lane calls').selectOption(flush);
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await expect(page.getByRole('button', { name: 'Running' })).toBeVisible();
    await page.evaluate(() => {
      const bar = globalThis.document.querySelector('[data-lane=flushed] progress');
      const shown = (globalThis.shown = new Set());
      new globalThis.MutationObserver(() => shown.add(bar.value)).observe(bar, {
        attributes: true,
      });
    });
    await expect(page.getByRole('button', { name: 'Run', exact: true })).toBeVisible({
      timeout: 60_000,
    });
    return page.evaluate(() => [...globalThis.shown].filter(Boolean));
  }
  await page.getByRole('button', { name: 'Lab' }).click();

  expect(await runWith('none')).toEqual([100]);
  await expect(lane).toContainText(/no flush.*Emulated.*never.*held in the queue.*Frozen/s);
  const file = join(freshDir(), 'frozen.jsonl');
  await app.answerFileDialogs({ open: file, save: file });
  await page.getByRole('button', { name: 'Save' }).click();
  await expect.poll(() => existsSync(file)).toBe(true);

  expect((await runWith('event')).length).toBeGreaterThan(5);
  await page.getByRole('button', { name: 'Open a result' }).click();
  const opened = page.getByRole('region', { name: 'frozen.jsonl' }).locator('[data-lane=flushed]');
  await expect(opened).toContainText('Frozen');
  await page.reload();
  await expect(lane).toContainText(/Emulated.*\d+ ms.*cudaEventQuery flushed the queue/s);
  await expect(opened).toContainText('Frozen');

  const second = join(freshDir(), 'frozen.jsonl');
  await app.answerFileDialogs({ open: second, save: second });
  await page.getByRole('button', { name: 'Save' }).click();
  await expect.poll(() => existsSync(second)).toBe(true);
  await page.getByRole('button', { name: 'Open a result' }).click();
  // Files of one name go by their folders too, and each lane is level with its like.
  const titles = [file, second].map((path) => join(basename(dirname(path)), 'frozen.jsonl'));
  const lanesOf = (name) => page.getByRole('region', { name }).locator('[data-lane]');
  const topsOf = (name) =>
    lanesOf(name).evaluateAll((lanes) => lanes.map((one) => one.getBoundingClientRect().y));
  for (const title of titles) {
    await expect(lanesOf(title)).toHaveCount(3);
    expect(await topsOf(title)).toEqual(await topsOf('This machine'));
  }
  await expect(page.getByText('0 s', { exact: true }).first()).toBeInViewport();
  await expect(lane.locator('svg')).toBeInViewport();
  expect(await violationsIn(page)).toEqual([]);

  const stale = page.getByText('ran with other settings');
  await expect(stale).toBeHidden();
  await page.getByLabel('System fence').check();
  await page.getByLabel('Return at 40%').check();
  await expect(stale).toBeVisible();
  await expect(lane).not.toContainText('__threadfence_system');
  await runWith('event');
  await expect(stale).toBeHidden();
  await expect(lane).toContainText(/if \(i == 40\) return;.*__threadfence_system/s);
});
