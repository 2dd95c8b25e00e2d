import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  appendLiveLog,
  appendLog,
  end,
  freshDir,
  logPaths,
  start,
  steady,
  still,
} from '../tests/support/logs.ts';
import { daysAgo } from '../tests/support/mixed-runs.ts';
import { formatStart } from '../src/core/words/dates.ts';
import { expect, test } from './fixtures.ts';

test.use({ hasMixedRuns: true, appEnv: { CUDA_VISIBLE_DEVICES: '' } });

const rowOf = (app, id) => app.page.locator(`[data-run="${id}"]`);
const heading = (app) =>
  app.page.getByRole('region', { name: 'Runs' }).getByRole('heading').first();
const focused = (app) =>
  app.page.evaluate(() => document.activeElement.role ?? document.activeElement.tagName);
const current = (app) => app.page.locator('[data-run].current');
const words = (app) => app.page.getByLabel('Filter the runs');

test('trouble comes first, then live runs, then history by day, each with its count', async ({
  app,
}) => {
  await expect
    .poll(async () => (await app.listed()).slice(0, 10))
    .toEqual([
      ...['Needs attention 2', 'monday', 'night'],
      ...['Live 4', 'epochs', 'job-rank0', 'command', 'long'],
      ...[expect.stringMatching(/\d 6$/), 'old0'],
    ]);
  await expect(rowOf(app, 'old0')).toContainText(/20:00.*0\.4686\s*loss/s);
  await expect(rowOf(app, 'long').locator('.eta')).toHaveText(
    /^1[45]h \d\dm\s*(at|\w+) \d\d:\d\d$/,
  );

  // Its retry has made the failure history.
  appendLog(
    app.dir,
    'retry',
    start({ name: 'overnight sweep', startedAt: new Date().toISOString() }),
    end(1, 1),
  );
  await expect
    .poll(async () => (await app.listed()).slice(0, 2))
    .toEqual(['Needs attention 1', 'monday']);
});

test('every column sorts, both ways', async ({ app }) => {
  await app.page.getByLabel('Filter by state').selectOption('done');
  const cells = (column) => app.page.locator(`[data-run] > .${column}`).allInnerTexts();
  await app.button('Sort by Elapsed').click();
  await expect.poll(app.listed).toContain('Ended 245');
  expect((await cells('elapsed')).slice(0, 2)).toEqual(['5:00', '5:31']);
  await app.button('Sort by Elapsed').click();
  await expect.poll(async () => (await cells('elapsed'))[0]).toBe('54:57');
  await app.button('Sort by Name').click();
  await expect
    .poll(async () => (await cells('name')).slice(0, 3))
    .toEqual([1, 5, 9].map((n) => `cavity solver ${n}`));

  await app.button('Clear the filters').click();
  for (const title of ['State', 'Started', 'Progress', 'Done', 'Value', 'Rate', 'ETA']) {
    await app.button(`Sort by ${title}`).click();
    const before = await app.listed();
    await app.button(`Sort by ${title}`).click();
    await expect.poll(app.listed, title).not.toEqual(before);
  }
});

test('filters by date, error, state and place narrow the list, and Esc clears them', async ({
  app,
}) => {
  const { page } = app;
  await page.getByLabel('Filter by date').selectOption('week');
  await expect(heading(app)).toHaveText('Runs 35 of 300');
  await page.getByLabel('Filter by date').selectOption('between');
  await page.getByLabel('First day').fill(formatStart(daysAgo(50)).slice(0, 10));
  await page.getByLabel('Last day').fill(formatStart(daysAgo(49)).slice(0, 10));
  await expect(heading(app)).toHaveText('Runs 12 of 300');
  await page.getByLabel('Filter by error').selectOption('OutOfMemoryError');
  await expect.poll(app.listed).toEqual([expect.any(String), 'old287']);
  await page.getByLabel('Filter by state').selectOption('live');
  await expect(page.getByText('No run matches')).toBeVisible();
  await app.button('Show all runs').click();
  await expect(heading(app)).toHaveText('Runs 300');

  const shared = freshDir();
  appendLog(shared, 'far', start(), end(1, 1));
  await app.answerFileDialogs({ open: shared });
  await app.press('4');
  await app.button('Add a folder').click();
  await app.press('1');
  await page.getByLabel('Filter by place').selectOption(shared);
  await expect.poll(app.listed).toEqual(['No date 1', `far@${shared}`]);
  await page.getByRole('treegrid').focus();
  await app.press('Escape');
  await expect(heading(app)).toHaveText('Runs 301');
});

test('kernels, ranks and nested runs fold under their row', async ({ app }) => {
  await expect(rowOf(app, 'command')).toContainText(/jacobi_kernel.*40%/s);
  await expect(rowOf(app, 'kernel')).toHaveCount(0);
  await app.button('Show the 1 inside python solve.py').click();
  await expect(rowOf(app, 'kernel')).toHaveAttribute('aria-level', '2');
  await app.page.mouse.move(5, 5);

  await app.press('Home', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowDown');
  await expect(current(app)).toContainText('batches');
  await app.press('ArrowLeft', 'ArrowLeft', 'ArrowDown', 'ArrowRight', 'ArrowDown');
  await expect(current(app)).toContainText('Rank 0 on node0');
  await expect(rowOf(app, 'batches')).toHaveCount(0);

  await words(app).fill('jacobi');
  await expect.poll(app.listed).toEqual(['Live 1', 'command', 'kernel']);
});

test('the launcher makes way for the user’s own runs, and is a click away', async ({ app }) => {
  await expect(app.button('Start')).toBeHidden();
  await app.button('Demos').click();
  await app.page.getByLabel('Workload', { exact: true }).selectOption('counter');
  const before = logPaths(app.dir).length;
  await app.button('Start').dblclick();
  await expect(current(app)).toContainText(/running.*counter/s);
  expect(logPaths(app.dir)).toHaveLength(before + 1);
  expect(await focused(app)).toBe('treegrid');
});

test('the oldest run is compared with the newest, and the legend tells them apart', async ({
  app,
}) => {
  const { page } = app;
  await rowOf(app, 'old0').getByRole('checkbox').click();
  await page.mouse.move(5, 5);
  await app.press('End', ' ', '=');
  const legend = page.getByRole('region', { name: 'Legend' });
  await expect(legend.getByRole('columnheader')).toContainText([
    /A\s*resnet fine-tune 0/,
    /B\s*cavity solver 293/,
  ]);
  await expect(legend.getByRole('row', { name: 'error' })).toHaveText(/1\.2345e-4\s*9\.415e-5/);
  await expect(async () => {
    await page
      .locator('.u-over')
      .first()
      .hover({ position: { x: 10 + Math.random() * 10, y: 30 } });
    await expect(page.locator('figcaption').first()).toHaveText(/loss\s*A [\d.]+\s*B [\d.]+/, {
      timeout: 200,
    });
  }).toPass();
  await legend.getByRole('button', { name: 'cavity solver 293' }).click();
  await app.press('Escape');
  await expect(legend).toBeVisible();
});

test('several runs are exported, and only those that have ended are deleted', async ({ app }) => {
  await rowOf(app, 'long').getByRole('checkbox').click();
  await rowOf(app, 'old1').click({ modifiers: ['Shift'] });
  await expect(heading(app)).toHaveText('3 selected');
  const folder = freshDir();
  await app.answerFileDialogs({ open: folder });
  await app.button('Export as CSV').click();
  await expect(app.page.getByText('3 files were saved')).toBeVisible();
  expect(readdirSync(folder)).toEqual([
    'cavity-solver-1-old1.csv',
    'pretrain-long.csv',
    'resnet-fine-tune-0-old0.csv',
  ]);
  expect(readFileSync(join(folder, 'pretrain-long.csv'), 'utf8')).toContain('18000,15000,60000');

  await app.answerDialogs(true);
  await app.button('Delete 2 of them').click();
  await expect(heading(app)).toHaveText('1 selected');
  expect(['old0', 'old1', 'long'].map((id) => existsSync(join(app.dir, `${id}.jsonl`)))).toEqual([
    false,
    false,
    true,
  ]);
  await app.press('Delete');
  await expect(app.page.getByRole('alert')).toContainText('“pretrain” has not ended');
  expect(await app.questions()).toEqual(['Delete 2 runs?']);
});

test('the list keeps its place through a delete, a new run, a filter and a detail', async ({
  app,
}) => {
  await app.press('Home', ...Array(8).fill('PageDown'), 'ArrowUp', 'ArrowUp');
  const [before, chosen] = [await app.listed(), await current(app).getAttribute('data-run')];
  await app.answerDialogs(true);
  await app.press('Delete');
  await expect(current(app)).toHaveAttribute('data-run', `old${Number(chosen.slice(3)) + 1}`);
  const top = async () => (await app.listed()).find((id) => id.startsWith('old'));
  const first = before.find((id) => id.startsWith('old'));
  expect(await top()).toBe(first);

  appendLog(app.dir, 'new', start({ startedAt: new Date().toISOString() }), end(1, 1));
  await expect(heading(app)).toHaveText('Runs 300');
  expect(await top()).toBe(first);

  await app.press('/', 'h', 'a', 'l', 'o');
  await expect.poll(app.listed).toEqual(['Needs attention 1', 'monday']);
  await app.press('Escape');
  await expect.poll(top).toBe(first);

  await app.press('Enter');
  await expect(app.page.getByLabel('Over time', { exact: true })).toBeVisible();
  await app.resize(640, 480);
  await app.press('PageDown');
  await expect
    .poll(() => app.page.locator('main').evaluate(({ scrollTop }) => scrollTop))
    .toBeGreaterThan(50);
  await app.press('Escape');
  await expect.poll(top).toBe(first);
  expect(await focused(app)).toBe('treegrid');
});

test('the focus is not lost with a Cancel button', async ({ app }) => {
  await rowOf(app, 'long').getByRole('button', { name: 'Cancel' }).focus();
  appendLog(app.dir, 'long', end(18_001, 15_000, 'cancelled'));
  await expect.poll(() => focused(app)).toBe('treegrid');
});

test('a detail says first what is wrong, fits a small window, and grows with a large one', async ({
  app,
}) => {
  const { page } = app;
  await rowOf(app, 'monday').click();
  const box = (locator) => locator.boundingBox();
  const chart = page.getByLabel('Progress over time');
  await chart.waitFor();
  expect((await box(page.getByText(/^Stalled:/))).y).toBeLessThan(
    (await box(page.getByRole('progressbar'))).y,
  );
  const usual = await box(chart);
  await app.resize(1900, 1150);
  await expect.poll(async () => (await box(chart)).height).toBeGreaterThan(usual.height * 1.4);
  await app.resize(640, 480);
  for (const key of ['Shift', 'Escape', '2', '3', '4']) {
    await app.press(key);
    await expect
      .poll(() => page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth), key)
      .toBe(0);
  }
});

test('long names and many notes can be read, and an unfinished run is not called faster', async ({
  app,
}) => {
  const name = `${'a very long name '.repeat(10)}with an end`;
  const notes = Array.from({ length: 20 }, (_, n) => ({
    type: 'note',
    message: `note number ${n}`,
  }));
  appendLog(app.dir, 'whole', start({ name, total: 100, startedAt: daysAgo(1, 1) }), end(120, 100));
  appendLog(
    app.dir,
    'cut',
    start({ name, total: 100, startedAt: daysAgo(1, 2) }),
    ...notes,
    end(2.6, 26, 'cancelled'),
  );
  await rowOf(app, 'cut').click();
  const title = app.page.getByRole('heading', { level: 1 });
  await expect(title).toHaveText(name);
  expect(await title.evaluate((h1) => h1.scrollWidth <= h1.clientWidth)).toBe(true);
  await expect(app.page.getByText('note number 19')).toBeVisible();
  await expect(app.page.getByLabel('About this run')).toContainText(
    'this one did not finish, so they are not compared',
  );
});

test('a hung rank is named, and a failure is told however many runs have just ended', async ({
  app,
}) => {
  const told = await app.catchNotifications();
  const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const id of ids) appendLiveLog(app.dir, id, start({ name: id }), ...steady(0, 1, 5));
  await expect(heading(app)).toHaveText('Runs 306');
  for (const id of ids.slice(0, 5)) appendLog(app.dir, id, end(2, 5));
  // The stall that it found at its start may be among those told.
  const ends = async () => (await told()).filter((one) => one.includes('is done'));
  await expect.poll(ends).toHaveLength(4);
  appendLog(app.dir, 'f', end(2, 5, 'failed', { error: 'It broke.' }));
  await expect.poll(told).toContainEqual(expect.stringMatching(/^f failed/));

  appendLog(app.dir, 'rank1', ...still(11, 90, 990));
  await expect(rowOf(app, 'job-rank0')).toContainText(/stalled.*rank 1 on node1: no progress/s);
  await expect
    .poll(told)
    .toContainEqual(expect.stringMatching(/three ranks has stalled.*rank 1 on node1/));

  await app.electron.evaluate(({ BrowserWindow }) => {
    BrowserWindow.getAllWindows()[0].hide();
    globalThis.notifications.at(-1).emit('click');
  });
  await expect(app.page.getByRole('heading', { level: 1 })).toHaveText('three ranks');
  expect(
    await app.electron.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].isVisible(),
    ),
  ).toBe(true);
});

test('the tray shows the live runs, and the app goes on there if the user asks', async ({
  app,
}) => {
  const told = await app.catchNotifications();
  await app.electron.evaluate(({ Tray }) => {
    Tray.prototype.setContextMenu = (menu) => (globalThis.trayMenu = menu);
    Tray.prototype.setImage = (image) => (globalThis.trayImage = image.toBitmap().toString('hex'));
  });
  const labels = () =>
    app.electron.evaluate(() => globalThis.trayMenu?.items.map(({ label }) => label));
  const choose = (start) =>
    app.electron.evaluate(
      (_, text) => globalThis.trayMenu.items.find(({ label }) => label.startsWith(text)).click(),
      start,
    );
  const isVisible = () =>
    app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].isVisible());

  await app.press('4');
  await app.page.getByLabel('Keep watching').check();
  appendLog(app.dir, 'long', { t: 18_001, done: 15_600 });
  await expect.poll(labels).toContain('pretrain: running, 26%');
  expect((await labels()).slice(0, 2)).toEqual([
    expect.stringMatching(/^5 live runs, \d+%, 1 in trouble$/),
    'halo exchange: stalled, 50%',
  ]);
  const image = await app.electron.evaluate(() => globalThis.trayImage);

  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
  expect(await isVisible()).toBe(false);
  appendLog(app.dir, 'monday', end(61, 400));
  await expect.poll(told).toContainEqual(expect.stringMatching(/^halo exchange is done/));
  await expect.poll(() => app.electron.evaluate(() => globalThis.trayImage)).not.toBe(image);

  await choose('pretrain');
  await expect(app.page.getByRole('heading', { level: 1 })).toHaveText('pretrain');
  expect(await isVisible()).toBe(true);
  await Promise.all([app.electron.waitForEvent('close'), choose('Quit').catch(() => undefined)]);
});

test('thousands of runs that arrive at once are all shown, and a live one goes on', async ({
  app,
}) => {
  const ids = Array.from({ length: 2000 }, (_, n) => `flood${n}`);
  for (const id of ids.slice(0, 1000)) appendLog(app.dir, id, start({ name: id }), end(1, 1));
  await expect(heading(app)).toHaveText('Runs 1,300');

  for (const id of ids.slice(1000)) appendLog(app.dir, id, start({ name: id }), end(1, 1));
  appendLiveLog(app.dir, 'busy', start({ name: 'busy', total: 100 }), ...steady(0, 1, 5));
  await expect(heading(app)).toHaveText('Runs 2,301');
  await words(app).fill('busy');
  appendLog(app.dir, 'busy', { t: 2, done: 60 });
  await expect(rowOf(app, 'busy')).toContainText('60%');

  await words(app).clear();
  for (const id of ids) rmSync(join(app.dir, `${id}.jsonl`));
  await expect(heading(app)).toHaveText('Runs 301');
});
