// `warpwatch serve` and reports, in a real browser.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { pythonTool } from '../../scripts/lib/python.js';
import { findBrowser } from '../../scripts/lib/system-packages.js';
import { startExec } from '../../tests/support/exec.ts';
import {
  appendLiveLog,
  appendLog,
  end,
  freshDir,
  start,
  steady,
} from '../../tests/support/logs.ts';
import { cli, killStrays, scenarioCommand } from '../../tests/support/processes.ts';
import { rowWhen } from '../../tests/support/ranks.ts';
import { asRank, onScriptedNccl, rankScenario } from '../../tests/support/scripted-ranks.ts';
import { startServer } from '../../tests/support/serving.ts';
import { markedLine, untilStalled } from '../../tests/support/stuck.ts';

const SIZES = {
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: 'light' },
  phone: {
    viewport: { width: 360, height: 740 },
    colorScheme: 'dark',
    isMobile: true,
    hasTouch: true,
  },
};
const MARKUP = '</script><img src=x onerror="window.ran=1"><b id=marked>';
const STUCK_AT = markedLine('python/stuck_scenarios.py', 'worker');

const test = base.extend({
  page: async ({ page }, use) => {
    const errors = [];
    page.on('pageerror', ({ message }) => errors.push(message));
    page.on(
      'console',
      (line) => /Content Security Policy/.test(line.text()) && errors.push(line.text()),
    );
    await use(page);
    killStrays();
    expect(errors).toEqual([]);
  },
});
test.use({
  launchOptions: { executablePath: findBrowser(), args: ['--disable-background-networking'] },
});

const rowOf = (page, name) => page.locator('[data-run]').filter({ hasText: name });
const button = (page, name) => page.getByRole('button', { name, exact: true });

async function expectUsable(page) {
  const { violations, passes } = await new AxeBuilder({ page }).analyze();
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual(
    [],
  );
  const overflow = await page.locator('main').evaluate((main) => main.scrollWidth - innerWidth);
  expect(overflow).toBeLessThanOrEqual(0);
}

async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  const path = join(freshDir(), download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** It fails the test if the report asks for anything. */
async function openReport(page, path) {
  const url = pathToFileURL(path).href;
  await page.goto('about:blank');
  page.on('request', (asked) => expect(asked.url()).toMatch(/^(blob:|data:|file:.*\.html$)/));
  await page.context().setOffline(true);
  await page.goto(url);
  await expect(page.getByRole('banner')).toContainText('Report of');
}

const startStuckJob = (dir) =>
  startExec(
    [
      '--name',
      'loader',
      '--stall-after',
      '2s',
      '--',
      ...scenarioCommand('python/stuck', 'forked_worker'),
    ],
    { dir },
  );

for (const [size, options] of Object.entries(SIZES)) {
  test.describe(`at a ${size}’s size`, () => {
    test.use(options);

    test('a live job is listed, asked where it is stuck, cancelled, and sent as a report', async ({
      page,
    }) => {
      const server = await startServer();
      await page.goto(server.url.href);
      await expect(page.getByText('No runs yet')).toBeVisible();
      await expect(
        page.getByRole('button', { name: /Run a command|Demos|Settings|Open a log|Add a host/ }),
      ).toHaveCount(0);
      const job = startStuckJob(server.dir);
      await untilStalled(job);
      await expect(rowOf(page, 'loader').locator('[data-state=stalled]')).toBeVisible();
      await expectUsable(page);

      await rowOf(page, 'loader').click();
      await button(page, 'Where is it stuck?').click();
      await expect(page.getByRole('region', { name: 'Where it is' })).toContainText(STUCK_AT);
      await expect(page.getByRole('button', { name: /Run again|Delete/ })).toHaveCount(0);
      await expectUsable(page);
      const report = await downloaded(page, 'Save a report');

      page.once('dialog', (question) => question.dismiss());
      await button(page, 'Cancel').click();
      expect((await server.changes()).runs[0].state).toBe('stalled');
      page.once('dialog', (question) => question.accept());
      await button(page, 'Cancel').click();
      expect((await job.ended).runs()).toMatchObject([{ state: 'cancelled' }]);
      await page.goBack();
      await expect(rowOf(page, 'loader').locator('[data-state=cancelled]')).toBeVisible();

      await openReport(page, report);
      await expect(page.getByRole('region', { name: 'Where it is' })).toContainText(STUCK_AT);
      await expect(
        page.getByRole('button', { name: /Cancel|Look again|Export|report/ }),
      ).toHaveCount(0);
      await expectUsable(page);
    });

    test('two runs are compared and exported', async ({ page }) => {
      const server = await startServer();
      for (const [id, rate] of [
        ['slow', 10],
        ['fast', 20],
      ])
        appendLog(
          server.dir,
          id,
          start({ name: id, total: 40 }),
          ...steady(0, 40 / rate, rate),
          end(40 / rate, 40),
        );
      await page.goto(server.url.href);
      await expect(page.locator('[data-run]')).toHaveCount(2);
      await page.getByLabel('Select all that are listed').click();
      const zip = await downloaded(page, 'Export as CSV');
      const listed = execFileSync(pythonTool('python'), ['-m', 'zipfile', '-l', zip], {
        encoding: 'utf8',
      });
      expect(listed.match(/\S+\.csv/g).sort()).toEqual(['fast-fast.csv', 'slow-slow.csv']);
      await expectUsable(page);
      await button(page, 'Compare').click();
      await page.reload();
      await expect(page.locator('canvas').first()).toBeVisible();
      await expectUsable(page);

      await page.goto(`${server.url.href}#run=fast`);
      const csv = readFileSync(await downloaded(page, 'Export as CSV'), 'utf8');
      expect(csv).toBe((await cli(['export', 'fast'], { dir: server.dir })).stdout);
    });

    test('markup in a name, output and traceback stays text, here and in a report', async ({
      page,
    }) => {
      const server = await startServer();
      const program = 'import sys; print(sys.argv[1]); raise ValueError(sys.argv[1])';
      const command = [pythonTool('python'), '-c', program, MARKUP];
      await startExec(['--name', MARKUP, '--progress', 'x(\\d)', '--', ...command], {
        dir: server.dir,
      }).ended;
      async function expectText() {
        await expect(page.getByRole('heading', { level: 1 })).toHaveText(MARKUP);
        await expect(page.getByRole('alert').locator('pre')).toContainText(`ValueError: ${MARKUP}`);
        await expect(page.getByRole('region', { name: 'Output' })).toContainText('<img src=x');
        await expect(page).toHaveTitle(`${MARKUP} – Warpwatch`);
        expect(
          await page.evaluate(() => [globalThis.ran, document.getElementById('marked')]),
        ).toEqual([undefined, null]);
        await expectUsable(page);
      }
      await page.goto(server.url.href);
      await rowOf(page, MARKUP).click();
      await expectText();
      await openReport(page, await downloaded(page, 'Save a report'));
      await expectText();
    });

    test('the report of a hung job of ranks has the map, and leads to a rank and back', async ({
      page,
    }) => {
      const [dir, env] = [freshDir(), onScriptedNccl()];
      for (const rank of [0, 1, 2])
        startExec(['--name', 'train', '--', ...rankScenario('loader')], {
          dir,
          env: { ...env, ...asRank(rank, 3) },
        });
      const { id } = await rowWhen(dir, ({ ranks }) => ranks?.holdup);
      const path = join(dir, 'job.html');
      writeFileSync(path, (await cli(['report', id], { dir })).stdout);
      await cli(['cancel', '--force', id], { dir });
      await openReport(page, path);
      const map = page.getByRole('img', { name: 'Map of the ranks' });
      await expect(map.locator('[data-role=holds]')).toHaveText(/Rank 1/);
      await expect(page.locator('canvas').first()).toBeVisible();
      await expectUsable(page);
      await page
        .getByRole('region', { name: 'Each rank’s progress' })
        .getByRole('button')
        .first()
        .click();
      await expect(map).toBeHidden();
      await button(page, 'Back to the runs').click();
      await expect(map).toBeVisible();
    });
  });
}

test('under a proxy’s prefix, two viewers see a run, say when the server has gone, and come back', async ({
  page,
  browser,
}) => {
  const [dir, env] = [freshDir(), { WARPWATCH_TOKEN: 'one token for both starts' }];
  appendLiveLog(dir, 'a', start({ name: 'going', total: 1000 }), ...steady(0, 10, 10));
  const gone = appendLog(dir, 'b', start({ name: 'deleted meanwhile' }), end(1, 1));
  let server = await startServer([], { dir, env });
  // As nginx does by default, it strips the prefix and sends a Host of its own.
  const proxy = createServer((asked, response) => {
    if (!asked.url.startsWith('/me/runs/')) return void response.writeHead(404).end();
    const options = {
      path: asked.url.slice(8),
      method: asked.method,
      headers: { ...asked.headers, host: server.url.host },
    };
    const onward = request(server.url, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    asked.pipe(onward.on('error', () => response.writeHead(502).end()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const viewers = [page, await browser.newPage()];
  for (const viewer of viewers) {
    await viewer.goto(`http://127.0.0.1:${proxy.address().port}/me/runs/${server.url.search}`);
    await expect(rowOf(viewer, 'going')).toContainText(/running.*10%.*1:\d\d/s);
  }

  server.child.kill();
  await server.ended;
  await expect(page.getByLabel('Connection')).toContainText('The server does not answer');
  await expect(rowOf(page, 'going')).toContainText('disconnected');
  await expect(rowOf(page, 'going').locator('.eta')).toHaveText('–');
  rmSync(gone);
  appendLog(dir, 'a', ...steady(10, 20, 10, 100));
  server = await startServer([], { dir, env });
  for (const viewer of viewers) {
    await expect(rowOf(viewer, 'going')).toContainText(/running.*20%/s);
    await expect(viewer.locator('[data-run]')).toHaveCount(1);
    await expect(viewer.getByLabel('Connection')).toBeHidden();
  }

  server.child.kill();
  server = await startServer([], { dir });
  await expect(page.getByLabel('Connection')).toContainText('Each start has a new one');
  await viewers[1].close();
  proxy.close().closeAllConnections();
});
