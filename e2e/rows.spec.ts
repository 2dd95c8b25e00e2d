// What a row shows is what tells it from the rest, and what is matched and sorted.
import { formatStart } from '../src/core/words/dates.ts';
import { exec } from '../tests/support/exec.ts';
import { appendLog, end, start } from '../tests/support/logs.ts';
import { daysAgo } from '../tests/support/mixed-runs.ts';
import { pythonTool } from '../scripts/lib/python.js';
import { expect, test } from './fixtures.ts';

const ids = (app) => () =>
  app.page.locator('[data-run]').evaluateAll((rows) => rows.map(({ dataset }) => dataset.run));
const failed = (name) => end(1, 1, 'failed', { error: { name, message: '' } });
const job = (name, fields = {}) => start({ name, startedAt: daysAgo(5), ...fields });

test('a failed command’s row has the cause', async ({ app }) => {
  const { dir, row } = app;
  await Promise.all([
    exec(['--name', 'raises', pythonTool('python'), '-c', '{}["lr"]'], { dir }),
    exec(['--name', 'in a shell', 'sh', '-c', 'no-such-program'], { dir }),
  ]);
  await expect(row('raises')).toContainText("KeyError: 'lr'");
  await expect(row('in a shell')).toContainText('not found');
  await app.page.getByLabel('Filter by error').selectOption('KeyError');
  await expect(app.page.locator('[data-run]')).toHaveText([/raises/]);
});

test('filters match what is shown, and a run is of each day on which it ran', async ({ app }) => {
  const { page, dir } = app;
  appendLog(dir, 'one', job('first', { host: 'hidden-host' }), failed('Exit code 1'));
  appendLog(dir, 'many', job('second'), failed('Exit code 127'));
  appendLog(dir, 'long', job('third', { startedAt: daysAgo(9) }), end(2 * 86_400, 1));
  await expect.poll(ids(app)).toHaveLength(3);

  await page.getByLabel('Filter by error').selectOption('Exit code 1');
  await expect.poll(ids(app)).toEqual(['one']);
  await app.button('Clear the filters').click();
  await page.getByLabel('Filter the runs').fill('hidden-host');
  await expect(page.getByText('No run matches')).toBeVisible();
  await page.getByLabel('Filter the runs').fill('not found');
  await expect.poll(ids(app)).toEqual(['many']);
  await app.button('Clear the filters').click();

  await page.getByLabel('Filter by date').selectOption('between');
  for (const field of ['First day', 'Last day'])
    await page.getByLabel(field).fill(formatStart(daysAgo(7)).slice(0, 10));
  await expect.poll(ids(app)).toEqual(['long']);
});

test('Done sorts by the percentage that it shows', async ({ app }) => {
  for (const [id, done, total] of [
    ['tenth', 1000, 10_000],
    ['most', 9, 10],
    ['half', 50, 100],
  ])
    appendLog(app.dir, id, job(id, { total }), end(1, done, 'cancelled'));
  await app.button('Sort by Done').click();
  await expect.poll(ids(app)).toEqual(['tenth', 'half', 'most']);
});

test('names that begin alike keep the part that differs, in any window', async ({ app }) => {
  const shared = `python sweep.py ${'--a-long-option value '.repeat(7)}`;
  for (const lr of ['0.01', '0.03']) appendLog(app.dir, lr, job(`${shared}--lr ${lr}`), end(1, 1));
  for (const width of [1900, 800]) {
    await app.resize(width, 700);
    await expect.poll(() => app.page.evaluate(() => innerWidth)).toBe(width);
    const part = app.page.getByText('--lr 0.03', { exact: true });
    await expect(part).toBeInViewport({ ratio: 1 });
    expect(await part.evaluate((span) => span.scrollWidth - span.clientWidth)).toBe(0);
  }
});

test('Shift+Up shrinks a range, and six compared runs show their whole table', async ({ app }) => {
  const { page, dir } = app;
  const values = [...'abcdefgh'].map((name) => ({ type: 'value', t: 1, name, value: 1 }));
  for (let n = 0; n < 7; n++) appendLog(dir, `r${n}`, job(`run ${n}`), ...values, end(1, 1));
  await expect.poll(ids(app)).toHaveLength(7);
  const ticked = page.locator('[data-run]').getByRole('checkbox', { checked: true });
  await app.press('Home', ...Array(6).fill('Shift+ArrowDown'));
  await expect(ticked).toHaveCount(7);
  await app.press('Shift+ArrowUp');
  await expect(ticked).toHaveCount(6);

  await app.press('=');
  const table = page.getByRole('region', { name: 'Legend' }).getByRole('table');
  await expect(table.getByRole('columnheader', { name: /run/ })).toHaveCount(6);
  expect(
    await table.evaluate(({ parentElement: box }) => box.scrollHeight - box.clientHeight),
  ).toBe(0);
});
