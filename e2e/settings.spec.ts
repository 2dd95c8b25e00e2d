import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { findElectron, SANDBOX_FLAGS } from '../scripts/lib/electron-runtime.js';
import { ROOT } from '../scripts/lib/shell.js';
import { appendLog, end, freshDir, start } from '../tests/support/logs.ts';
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
  const saved = () => JSON.parse(readFileSync(join(profile, 'settings.json'), 'utf8'));
  await expect.poll(() => saved().window.width).toBe(800);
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

test('settings that cannot be read are kept aside, and the user is told', async () => {
  const profile = freshDir();
  writeFileSync(join(profile, 'settings.json'), '{"theme": "da');
  app = await launchApp({ profile });
  await expect(app.page.getByRole('note')).toContainText('settings could not be read');
  expect(readFileSync(join(profile, 'settings.json.broken'), 'utf8')).toBe('{"theme": "da');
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
