import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { appendLog, end, freshDir, start, steady } from '../tests/support/logs.ts';
import { ROOT } from '../tests/support/scratch.ts';
import { expect, test } from './fixtures.ts';

test('an opened log with no end says that it is a copy, and offers no way to stop it', async ({
  app,
}) => {
  const fields = { name: 'theirs', total: 100, startedAt: new Date().toISOString() };
  await app.answerFileDialogs({
    open: appendLog(freshDir(), 'sent', start(fields), ...steady(0, 4, 10)),
  });
  await app.press('o');
  await expect(app.page.getByText('ends where the copy was taken')).toBeVisible();
  await expect(app.page.getByText('copy', { exact: true }).first()).toBeVisible();
  await expect(app.page.getByText('The program is gone')).toHaveCount(0);
  await expect(app.page.getByRole('button', { name: /Cancel|Force stop/ })).toHaveCount(0);
});

test('a report that the detail saves opens as a log, with its answer', async ({ app }) => {
  const { page, row, dir } = app;
  appendLog(dir, 'a', start({ name: 'halo', total: 4 }), { t: 1, done: 3 }, end(9, 3, 'cancelled'));
  cpSync(join(ROOT, 'tests', 'fixtures', 'why', 'halo.why'), join(dir, 'a.why'));
  const path = join(freshDir(), 'halo.html');
  await app.answerFileDialogs({ open: path, save: path });
  await row('halo').click();
  await app.button('Save a report').click();
  await expect.poll(() => existsSync(path)).toBe(true);
  await app.press('Escape');
  await app.button('Open a log').click();
  await expect(page.getByRole('region', { name: 'About this run' })).toContainText('opened-');
  await expect(page.getByRole('region', { name: 'Where it was' })).toContainText('barrier');
});
