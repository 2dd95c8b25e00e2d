import { expect, test } from '@playwright/test';
import { scripted, scriptedToolkit } from '../tests/support/exec.ts';
import { launchApp } from './launch.ts';

let app;
test.afterEach(() => app.close());

async function runCommand(line, folder = '') {
  await app.page.getByRole('button', { name: 'Run a command' }).click();
  await app.page.getByLabel('Command', { exact: true }).fill(line);
  await app.page.getByLabel('In folder').fill(folder);
  await app.page.getByRole('button', { name: 'Run', exact: true }).click();
}

test('a command is started, and shows its kernel, table, timeline and failed calls', async () => {
  app = await launchApp({ env: scriptedToolkit() });
  const { page } = app;
  await runCommand(
    scripted('works')
      .map((word) => `'${word}'`)
      .join(' '),
  );
  await expect(page.getByLabel('Verdict')).toContainText(
    /The GPU worked \d+% of the time, in 1,001 launches/,
    { timeout: 20_000 },
  );
  await page.getByRole('heading', { name: 'Kernels' }).click();
  await expect(page.getByLabel('Kernels').getByRole('row', { name: 'blink<2>' })).toContainText(
    '1,000',
  );
  await expect(page.getByLabel('Long launches')).toContainText('solve');
  await expect(page.getByLabel('Failed CUDA calls')).toContainText('error 500');
});

test('its output stays text, and a wrong folder is refused with nothing lost', async () => {
  app = await launchApp();
  const { page } = app;
  const line = `printf '<b>%s</b>\\033[31m' "$PWD$ELECTRON_RUN_AS_NODE"; exit 3`;
  await runCommand(line, '/no/such/folder');
  await expect(page.getByRole('alert')).toContainText('There is no folder /no/such/folder');
  await page.getByLabel('In folder').fill('/usr');
  await page.keyboard.press('Enter');
  await expect(page.locator('.xterm-rows')).toHaveText(/<b>\/usr<\/b>/);
  await expect(page.getByLabel('Verdict')).toContainText('It never used CUDA.');
  await expect(page.getByRole('alert')).toContainText('Exit code 3');
});
