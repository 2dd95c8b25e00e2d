import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from '@playwright/test';
import { findElectron, SANDBOX_FLAGS } from '../scripts/lib/electron-runtime.js';
import { ROOT } from '../scripts/lib/shell.js';
import {
  appendLiveLog,
  appendLog,
  end,
  freshDir,
  start,
  steady,
  still,
} from '../tests/support/logs.ts';
import { launchApp } from './launch.ts';

let app;
test.afterEach(() => app.close());

const menu = (id) =>
  app.electron.evaluate(
    ({ Menu }, item) => Menu.getApplicationMenu().getMenuItemById(item).click(),
    id,
  );
const windowSize = () =>
  app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getSize());

test('the theme, the notifications and the size are remembered, even after a kill', async () => {
  const profile = freshDir();
  app = await launchApp({ profile });
  await app.page.getByText('No runs yet').waitFor();
  await menu('Settings');
  await app.page.getByLabel('Theme').selectOption('dark');
  await app.page.getByLabel('Notify me').uncheck();
  await app.resize(800, 600);
  const saved = () => JSON.parse(readFileSync(join(profile, 'window.json'), 'utf8'));
  await expect(() => expect(saved().width).toBe(800)).toPass();
  const size = await windowSize();
  const closed = app.electron.waitForEvent('close');
  app.electron.process().kill('SIGKILL');
  await closed;

  app = await launchApp({ profile });
  await app.page.getByRole('button', { name: 'Settings' }).click();
  await expect(app.page.getByLabel('Notify me')).not.toBeChecked();
  expect(await app.page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches)).toBe(
    true,
  );
  expect(await windowSize()).toEqual(size);
});

test('settings that cannot be read are left as they are, and the user is told', async () => {
  const profile = freshDir();
  const path = join(profile, 'settings.json');
  writeFileSync(path, '{"theme": "da');
  app = await launchApp({ profile });
  await expect(app.page.getByRole('note')).toContainText('settings could not be read');
  await expect(app.page.getByRole('note')).toContainText(/settings\.json.*line 1 column 11/);
  await app.resize(800, 600);
  await app.press('4');
  await app.page.getByLabel('Theme').selectOption('dark');
  await expect(app.page.getByRole('alert')).toContainText('Nothing was saved');
  await expect(app.page.getByLabel('Theme')).toHaveValue('system');
  expect(readFileSync(path, 'utf8')).toBe('{"theme": "da');

  writeFileSync(path, '{"theme": "dark"}');
  await expect(app.page.getByRole('note')).toHaveCount(0);
  await expect(app.page.getByRole('alert')).toHaveCount(0);
  await expect(app.page.getByLabel('Theme')).toHaveValue('dark');
});

test('an edit takes effect and stays; its slips are named, and cost no host and no run', async () => {
  const [profile, state] = [freshDir(), freshDir()];
  const runs = join(state, 'warpwatch', 'runs');
  mkdirSync(runs, { recursive: true });
  const old = appendLog(runs, 'old', start(), end(1, 1));
  utimesSync(old, 0, 0);
  const path = join(profile, 'settings.json');
  writeFileSync(path, '{"keepdays": 0}');
  app = await launchApp({ dir: runs, profile, env: { XDG_STATE_HOME: state } });
  await expect(app.page.getByRole('note')).toContainText(
    /"keepdays" is not a setting.*keepDays.*no old run is deleted/,
  );

  const hosts = [{ name: 'good', via: 'exit 1' }, { name: 'bad name' }];
  writeFileSync(path, JSON.stringify({ keepdays: 0, hosts }));
  await expect(app.page.getByRole('note')).toContainText(/Entry 2 of "hosts".*not a name for ssh/);
  await app.press('4');
  await app.button('Stop watching good').click();
  await expect
    .poll(() => JSON.parse(readFileSync(path, 'utf8')))
    .toMatchObject({ keepdays: 0, hosts: [hosts[1]] });
  expect(existsSync(old)).toBe(true);
});

test('a double click on Remove removes one host', async () => {
  const profile = freshDir();
  const hosts = ['one', 'two'].map((name) => ({ name, via: 'exit 1' }));
  writeFileSync(join(profile, 'settings.json'), JSON.stringify({ hosts }));
  app = await launchApp({ profile });
  await app.press('4');
  await expect(app.page.getByLabel('Hosts').getByText('There is no link')).toHaveCount(2);
  await app.button('Stop watching one').dblclick({ delay: 150 });
  await expect(app.button('Stop watching one')).toBeHidden();
  await app.page.reload();
  await expect(app.button('Stop watching two')).toBeVisible();
});

test('a webhook that passes its test is kept', async () => {
  const hook = createServer((request, response) =>
    request.resume().on('end', () => response.end()),
  );
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  app = await launchApp({ env: { no_proxy: '127.0.0.1' } });
  await app.press('4');
  await app.page
    .getByLabel('Messages')
    .getByRole('textbox')
    .fill(`http://127.0.0.1:${hook.address().port}/secret`);
  const [[{ url }]] = await Promise.all([once(hook, 'request'), app.button('Send a test').click()]);
  expect(url).toBe('/secret');
  await expect(app.page.getByText('the address is saved')).toBeVisible();
  await app.button('Runs').click();
  await app.button('Settings').click();
  await expect(app.page.getByLabel('Messages').getByRole('textbox')).toHaveValue(/secret$/);
  hook.close();
});

test('a wrong webhook in the file is named at once, and no longer once it is mended', async () => {
  const profile = freshDir();
  const path = join(profile, 'settings.json');
  writeFileSync(path, '{"webhook": "htp:/oops"}');
  app = await launchApp({ profile });
  await expect(app.page.getByRole('note')).toContainText(
    '"webhook" in settings.json is not in use',
  );
  writeFileSync(path, '{"webhook": ""}');
  await expect(app.page.getByRole('note')).toHaveCount(0);
});

test('a stall is sent once, however often the app is started', async () => {
  const [dir, profile, titles] = [freshDir(), freshDir(), []];
  const hook = createServer(async (request, response) => {
    const { title, also } = await json(request);
    titles.push(title, ...also.map((one) => one.title));
    response.end();
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  const webhook = `http://127.0.0.1:${hook.address().port}/secret`;
  writeFileSync(join(profile, 'settings.json'), JSON.stringify({ webhook }));
  const told = join(profile, 'warpwatch', 'told');
  const recordsOf = (name) =>
    readdirSync(told).filter((file) => readFileSync(join(told, file), 'utf8').includes(name));

  for (const name of ['first', 'second']) {
    appendLiveLog(dir, name, start({ name }), ...steady(0, 10, 100), ...still(11, 20, 1000));
    app = await launchApp({ dir, profile, env: { no_proxy: '127.0.0.1' } });
    // One record is the webhook's, and the other the desktop's.
    await expect(() => expect(recordsOf(name)).toHaveLength(2)).toPass();
    await app.close();
  }
  expect(titles).toEqual(['first has stalled', 'second has stalled']);
  hook.close();
});

test('settings of format 1 open whole', async () => {
  const profile = freshDir();
  copyFileSync(
    join(ROOT, 'tests', 'fixtures', 'settings-format-1.json'),
    join(profile, 'settings.json'),
  );
  app = await launchApp({ profile });
  await app.page.getByRole('button', { name: 'Settings' }).click();
  await expect(app.page.getByLabel('Hosts')).toContainText(/pod.*\/scratch\/runs · by false/s);
  await expect(app.page.getByLabel('Folders')).toContainText('/no/such/shared');
  await expect(app.page.getByLabel('Keep ended runs')).toHaveValue('45');
  await expect(app.page.getByRole('note')).toHaveCount(0);
});

test('a shorter retention asks before it deletes', async () => {
  const dir = freshDir();
  const old = appendLog(dir, 'old', start(), end(1, 1));
  utimesSync(old, 0, 0);
  app = await launchApp({ dir });
  await app.page.getByRole('button', { name: 'Settings' }).click();
  const keep = app.page.getByLabel('Keep ended runs');
  await app.answerDialogs(false);
  await keep.selectOption('30');
  await expect(keep).toHaveValue('0');
  expect(existsSync(old)).toBe(true);
  await app.answerDialogs(true);
  await keep.selectOption('30');
  await expect.poll(() => existsSync(old)).toBe(false);
});

test('a second instance shows the first one’s window, and ends', async () => {
  const profile = freshDir();
  app = await launchApp({ profile });
  const isVisible = () =>
    app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].isVisible());
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].hide());
  const args = [ROOT, `--user-data-dir=${profile}`, ...SANDBOX_FLAGS];
  expect(spawnSync(findElectron(), args, { timeout: 30_000 })).toMatchObject({
    status: 0,
    signal: null,
  });
  await expect.poll(isVisible).toBe(true);
});
