import AxeBuilder from '@axe-core/playwright';
import { expect, test } from '@playwright/test';
import { scripted, scriptedToolkit, exec } from '../tests/support/exec.ts';
import {
  appendLiveLog,
  appendLog,
  end,
  freshDir,
  start,
  steady,
  still,
} from '../tests/support/logs.ts';
import { writeMixedRuns } from '../tests/support/mixed-runs.ts';
import { cli } from '../tests/support/processes.ts';
import { launchApp } from './launch.ts';

let app, dir;
test.afterEach(() => app.close());

test.beforeAll(async () => {
  dir = freshDir();
  writeMixedRuns(dir);
  await Promise.all([
    cli(['run', 'mandelbrot', '--backend', 'cpu', '--seconds', '0.3'], { dir }),
    exec(['--blocks', '--name', 'command', ...scripted('works')], { dir, env: scriptedToolkit() }),
  ]);
  const map = {
    type: 'blocks',
    t: 2,
    done: 3,
    grid: [4, 1, 1],
    finished: 3,
    cells: 'iaii',
    unfinished: [1],
  };
  const phase = { type: 'phase', t: 0, name: 'solving' };
  appendLiveLog(
    dir,
    'a',
    start({ name: 'stuck', total: 4 }),
    phase,
    ...steady(0, 1, 3),
    map,
    ...still(2, 30, 3),
  );
  appendLog(
    dir,
    'b',
    start({ name: 'broken' }),
    end(1, 1, 'failed', { error: { code: 700, name: 'fault', message: '' } }),
  );
  for (const rank of ['0', '1']) {
    const env = { RANK: rank, WORLD_SIZE: '2', SLURM_JOB_ID: '999999999', SLURM_JOB_END_TIME: '1' };
    appendLiveLog(
      dir,
      `r${rank}`,
      start({ name: 'late', total: 1e4, startedAt: new Date().toISOString(), env }),
      ...steady(0, 9, 9),
    );
  }
});

for (const theme of ['light', 'dark']) {
  test(`axe finds nothing in any view, in the ${theme} theme`, async () => {
    test.setTimeout(180_000);
    app = await launchApp({ dir });
    const { page, row } = app;
    const found = [];
    async function check(view) {
      // The legacy mode opens no second page, which Electron could not.
      const { violations, passes } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      expect(passes.map(({ id }) => id)).toContain('color-contrast');
      found.push(
        ...violations.flatMap(({ id, nodes }) =>
          nodes.map(({ html }) => `${view}: ${id}: ${html}`),
        ),
      );
    }
    const press = (name) => page.getByRole('button', { name, exact: true }).click();

    await press('Settings');
    await page.getByLabel('Theme').selectOption(theme);
    await press('Add a host');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').waitFor();
    await check('a host');
    await page.getByLabel('Host, as you').fill('pod');
    await page.getByLabel('A command that gives').fill('exit 1');
    await press('Add');
    await page.getByLabel('Stop watching pod').waitFor();
    await check('settings');

    await press('Runs');
    await page.getByText('pod is disconnected').waitFor();
    await check('runs');
    for (const name of ['mandelbrot', 'command', 'stuck', 'broken', 'late', 'pretrain']) {
      await page.getByLabel('Filter the runs').fill(name);
      await row(name).first().click();
      await page.getByLabel(name === 'late' ? 'Ranks' : 'Over time', { exact: true }).waitFor();
      await check(name);
      await page.keyboard.press('Escape');
    }
    await app.press('Escape', 'Home', 'Shift+ArrowDown', 'Shift+ArrowDown', 'n', 'Escape');
    await page.getByLabel('Filter by date').selectOption('between');
    await page
      .getByRole('button', { name: /^Show the/ })
      .first()
      .click();
    await check('runs, with some selected');
    await press('Compare');
    await page.getByLabel('Rate over time').waitFor();
    await check('a comparison');
    await app.press('Escape', 'Escape', 'Escape', 'x');
    await page.getByLabel('Command', { exact: true }).fill(`printf '\\033[34mblue\\033[0m\\n'`);
    await app.press('Enter');
    await page.locator('.xterm-rows').getByText('blue').waitFor();
    await check('output');
    await app.press('Escape');
    for (const key of ['?', 'x']) {
      await page.keyboard.press(key);
      await check(`the dialog of ${key}`);
      await page.keyboard.press('Escape');
    }

    await press('Lab');
    await check('an empty lab');
    await page.getByRole('button', { name: /^Run/ }).last().click();
    await expect(page.getByRole('button', { name: 'Save' })).toBeEnabled({ timeout: 60_000 });
    await check('lab');
    await press('Doctor');
    await check('doctor');
    await page.locator('main button.primary').click();
    await expect(page.getByRole('button', { name: /Copy/ })).toBeEnabled({ timeout: 60_000 });
    await check('doctor’s report');
    expect(found).toEqual([]);
  });
}

test('Tab reaches every control of every page', async () => {
  app = await launchApp({ dir });
  const { page, row } = app;
  await row('halo').waitFor();
  for (const keys of [['1'], ['ArrowDown', 'Enter'], ['2'], ['3'], ['4']]) {
    for (const key of keys) await page.keyboard.press(key);
    await page.waitForTimeout(300);
    const unreached = page.locator(
      ':is(button, input, select, summary):visible:enabled:not([data-reached], [tabindex="-1"])',
    );
    for (let presses = 0; presses < 90 && (await unreached.count()) > 0; presses++) {
      await page.keyboard.press('Tab');
      await page.evaluate(() => document.activeElement.setAttribute('data-reached', ''));
    }
    await expect(unreached, keys.join()).toHaveCount(0);
    await page.evaluate(() => document.activeElement.blur());
  }
});
