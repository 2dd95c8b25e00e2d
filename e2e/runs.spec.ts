import { appendLog, end, linesOf, logPaths, start } from '../tests/support/logs.ts';
import { isRunning, scenario } from '../tests/support/processes.ts';
import { expect, expectRisingBar, test } from './fixtures.ts';

test.use({ appEnv: { CUDA_VISIBLE_DEVICES: '' } });

const pidOf = (app, name) =>
  logPaths(app.dir)
    .map((path) => linesOf(path)[0])
    .find((line) => line?.name === name).pid;

test('one click starts a run; with no GPU it says CPU, and why', async ({ app }) => {
  await expect(app.page.getByText('No runs yet')).toBeVisible();
  await expect(app.page.getByText('No GPU: workloads run on the CPU')).toBeVisible();
  await app.page.getByRole('button', { name: 'Start', exact: true }).click();
  await expect(app.row('photons')).toContainText(/running.*CPU.*\d+%.*\d[kM]\/s.*0:\d\d\s+0:\d\d/s);
  await app.row('photons').click();
  await expect(app.page.getByText(/This run is on the CPU\. .+/)).toBeVisible();
});

test('a bar rises to its end while another run is cancelled', async ({ app }) => {
  await app.start('counter', 600);
  await app.start('photons', 6);
  await expectRisingBar(app, 'photons', 5);
  await app.row('counter').getByRole('button', { name: 'Cancel' }).click();
  await expect(app.row('counter')).toContainText('cancelled');
  await expect(app.row('photons')).toContainText(/done.*100%/s);
  await app.row('photons').click();
  await expect(app.page.getByRole('region', { name: 'Result' })).toContainText('van de Hulst');
});

test('a killed runner fails its own run only', async ({ app }) => {
  await app.start('early-exit', 100);
  await app.start('matmul', 60);
  await expectRisingBar(app, 'matmul', 1);
  process.kill(pidOf(app, 'matmul'), 'SIGKILL');
  await expect(app.row('matmul')).toContainText(/failed.*SIGKILL/s);
  await expectRisingBar(app, 'early-exit', 2);
  await app.row('matmul').click();
  await expect(app.page.getByRole('alert')).toContainText('SIGKILL');
});

test('Cancel turns into Force stop for a kernel that ignores it', async ({ app }) => {
  await app.start('stall', 0.2);
  await expect(app.row('stall')).toContainText('99%');
  await app.row('stall').getByRole('button', { name: 'Cancel' }).dblclick();
  await expect(app.row('stall')).toContainText('cancelling');
  await app.row('stall').getByRole('button', { name: 'Force stop' }).click();
  await expect(app.row('stall')).toContainText(/cancelled.*99%/s);
  // Force stop ends the log first, and then kills.
  await expect.poll(() => isRunning(pidOf(app, 'stall'))).toBe(false);
});

test('a reload loses nothing', async ({ app }) => {
  await app.start('mandelbrot', 0.2);
  await expect(app.row('mandelbrot')).toContainText('done');
  await app.start('early-exit', 100);
  await app.row('mandelbrot').click();
  await app.page.reload();
  await expect(app.page.getByAltText('The result of mandelbrot')).toHaveJSProperty(
    'naturalWidth',
    600,
  );
  await app.page.keyboard.press('Escape');
  await expect(app.page.getByLabel('Length in seconds')).toHaveValue('100');
  await expectRisingBar(app, 'early-exit', 2);
});

test('quitting with a live run asks first, and leaves no orphan', async ({ app }) => {
  await app.start('stall', 0.2);
  await expect(app.row('stall')).toContainText('99%');
  const quit = () => app.electron.evaluate(({ app }) => app.quit());

  await app.answerDialogs(false);
  await quit();
  await expect.poll(app.questions).toEqual(['A run is still going.']);
  expect(isRunning(pidOf(app, 'stall'))).toBe(true);

  await app.answerDialogs(true);
  await Promise.all([app.electron.waitForEvent('close'), quit()]);
  expect(isRunning(pidOf(app, 'stall'))).toBe(false);
  expect(linesOf(logPaths(app.dir)[0]).at(-1)).toMatchObject({ outcome: 'cancelled' });
});

test('a killed app leaves no orphan', async ({ app }) => {
  await app.start('stall', 0.2);
  await expect(app.row('stall')).toContainText('99%');
  app.electron.process().kill('SIGKILL');
  await expect.poll(() => isRunning(pidOf(app, 'stall'))).toBe(false);
});

test('the taskbar follows a run, and a notification marks its end', async ({ app }) => {
  await app.electron.evaluate(({ BrowserWindow, Notification }) => {
    globalThis.told = [];
    BrowserWindow.getAllWindows()[0].setProgressBar = (fraction) => globalThis.told.push(fraction);
    Notification.prototype.show = function () {
      globalThis.told.push(this.title);
    };
  });
  const told = () => app.electron.evaluate(() => globalThis.told);
  appendLog(app.dir, 'old', start({ name: 'old' }), end(1, 1));
  appendLog(app.dir, 'a', start({ total: 100 }), { t: 1, done: 42 });
  await expect.poll(told).toContain(0.42);
  appendLog(app.dir, 'a', end(2, 100));
  await expect.poll(async () => (await told()).slice(-2)).toEqual(['job is done', -1]);
  expect(await told()).not.toContain('old is done');
});

test('a count past 2^53 is exact on the screen', async ({ app }) => {
  await scenario('host', 'past_2_to_the_53', { dir: app.dir });
  await app.row('huge').click();
  await expect(app.page.getByRole('region', { name: 'Progress' })).toContainText(
    '9,007,199,254,740,993 of 18,014,398,509,481,987',
  );
});

test('a bad length says what is allowed, and starts nothing', async ({ app }) => {
  await app.page.getByLabel('Length in seconds').fill('1,5');
  await expect(app.page.getByText(/from 0\.1 to 86400/)).toBeVisible();
  await expect(app.page.getByRole('button', { name: 'Start', exact: true })).toBeDisabled();
});

test('no row moves under the pointer', async ({ app }) => {
  const names = () =>
    app.page.locator('[data-run]').evaluateAll((rows) => rows.map((row) => row.dataset.run));
  appendLog(app.dir, 'first', start({ name: 'first', startedAt: '2026-01-01' }), end(1, 1));
  await app.row('first').hover();
  appendLog(app.dir, 'second', start({ startedAt: '2026-01-02' }), end(1, 1));
  await expect.poll(names).toEqual(['first', 'second']);
  await app.page.mouse.move(5, 5);
  await expect.poll(names).toEqual(['second', 'first']);
});

test('the keyboard filters, opens, goes back and gets help', async ({ app }) => {
  for (const name of ['alpha', 'beta']) appendLog(app.dir, name, start({ name }), end(1, 1));
  const { keyboard } = app.page;
  await expect(app.row('beta')).toBeVisible();
  await keyboard.press('/');
  await keyboard.type('bet');
  await expect(app.row('alpha')).toBeHidden();
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await expect(app.page.getByRole('heading', { name: 'beta' })).toBeVisible();
  await keyboard.press('Escape');
  await keyboard.press('Escape');
  await expect(app.row('alpha')).toBeVisible();
  await keyboard.press('?');
  await expect(app.page.getByRole('dialog')).toContainText('Filter the runs');
});
