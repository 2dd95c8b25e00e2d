import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonTool } from '../scripts/lib/python.js';
import { freshDir, logPaths } from '../tests/support/logs.ts';
import { markedLine } from '../tests/support/stuck.ts';
import { cli, scenarioCommand } from '../tests/support/processes.ts';
import { expect, test } from './fixtures.ts';

const home = freshDir();
writeFileSync(join(home, '.bashrc'), 'greet() { echo "hello from $1"; }\n');
writeFileSync(join(home, 'settings.sh'), 'WHO=sourced\n');
test.use({
  hasMixedRuns: true,
  appEnv: { SHELL: '/bin/bash', HOME: home, WARPWATCH_STALL_AFTER: '2s' },
});

async function run(app, line) {
  await app.press('x');
  await app.page.getByLabel('Command', { exact: true }).fill(line);
  await app.press('Enter');
  return app.page.locator('.xterm-rows');
}

function python(text) {
  const path = join(freshDir(), 'script.py');
  writeFileSync(path, text);
  return `${pythonTool('python')} ${path}`;
}

test('a command has the user’s shell, a terminal, and none of the app’s descriptors', async ({
  app,
}) => {
  const screen = await run(
    app,
    `source settings.sh; greet $WHO; printf 'a\\tb\\n'; test -t 1 && ls -m /proc/self/fd`,
  );
  await expect(screen.locator('> div')).toContainText(
    ['hello from sourced', /^a\s{7}b$/, /^0, 1, 2, 3$/],
    { useInnerText: true },
  );
  expect(await screen.locator('> div').nth(1).textContent()).toMatch(/^a\s{7}b$/);
  await expect(app.page.locator('.title')).toContainText(new RegExp(`done\\s*in ${home}`));

  const before = logPaths(app.dir).length;
  await app.button('Run again…').click();
  await expect(app.page.getByLabel('In folder')).toHaveValue(home);
  await app.button('Run').dblclick();
  await expect.poll(() => logPaths(app.dir).length).toBe(before + 1);
  await expect(screen).toContainText('hello from sourced');
  expect(logPaths(app.dir)).toHaveLength(before + 1);
});

test('Python’s output is live, a prompt can be answered, and Cancel stops it', async ({ app }) => {
  const screen = await run(
    app,
    python('import time\nprint("got", input("name? "))\ntime.sleep(600)'),
  );
  await expect(screen).toContainText('name?');
  await app.page.locator('.xterm').click();
  await app.page.keyboard.type('c1x\n');
  await expect(screen).toContainText('got c1x');
  await app.answerDialogs(true);
  await app.press('Escape', 'c');
  await expect(screen).toContainText('KeyboardInterrupt');
  await expect(app.page.locator('.title')).toContainText('cancelled');
});

test('a bar pushes nothing away, scrolling holds, and all of it is searched and saved', async ({
  app,
}) => {
  const go = join(freshDir(), 'go');
  const screen = await run(
    app,
    python(`import os, time
for n in range(5000): print(f"\\033[32mline {n}\\033[0m.")
for n in range(20000): print(f"\\rbar {n}", end="")
print()
while not os.path.exists("${go}"): time.sleep(0.02)
print("the end")`),
  );
  await expect(screen).toContainText(/line 4999\.\s*bar 19999/);
  await app.press('Control+f');
  await app.page.keyboard.type('line 12.');
  await expect(app.page.getByLabel('Output', { exact: true }).getByRole('status')).toHaveText(
    '1 of 1',
  );
  await expect(screen).toContainText('line 12.');
  writeFileSync(go, '');
  await expect(app.page.locator('.title')).toContainText('done');

  const save = join(freshDir(), 'output.txt');
  await app.answerFileDialogs({ save });
  await app.button('Save the output').click();
  await expect.poll(() => existsSync(save)).toBe(true);
  const lines = Array.from({ length: 5000 }, (_, n) => `line ${n}.\n`);
  expect(readFileSync(save, 'utf8')).toBe(`${lines.join('')}bar 19999\nthe end\n`);
  await expect(screen).toContainText('line 12.');
});

test('an unchanged tqdm script shows its percentage and its loss', async ({ app }) => {
  await run(
    app,
    python(
      'import time, tqdm\nfor n in (bar := tqdm.trange(600)):\n  time.sleep(0.1)\n  bar.set_postfix(loss=1 / (n + 1))',
    ),
  );
  await expect(app.page.getByRole('region', { name: 'Progress' })).toContainText(
    /[1-9]\d?%.*loss.*ETA\s*\d:\d\d.*of 600/s,
  );
  await expect(app.page.getByLabel('loss over time')).toBeVisible();
  await app.button('Cancel').click();
  await expect(app.page.locator('.title')).toContainText('cancelled');
});

test('“Where is it stuck?” gives a worker’s line', async ({ app }) => {
  await run(app, scenarioCommand('python/stuck', 'forked_worker').join(' '));
  await expect(app.page.getByText(/^Stalled:/).first()).toBeVisible();
  await app.button('Where is it stuck?').click();
  await expect(app.page.getByLabel('Where it is')).toContainText(
    markedLine('python/stuck_scenarios.py', 'worker'),
  );
  const [{ id }] = (
    await cli(['list', '--json', '--match', 'forked_worker'], { dir: app.dir })
  ).json();
  expect((await cli(['cancel', id, '--force'], { dir: app.dir })).code).toBe(0);
});

test('leaving a command’s detail throws nothing', async ({ app }) => {
  // The fixture fails on a page's error. Each command outlasts a poll of the one before it.
  for (const word of ['first', 'second', 'third']) {
    const screen = await run(app, `sleep 0.3; echo ${word}; sleep 600`);
    await expect(screen).toContainText(word);
    await app.page.getByRole('navigation').getByRole('button', { name: 'Runs' }).click();
  }
});

test('the newest output is in view, a wait for input is shown, and nested bars are saved once', async ({
  app,
}) => {
  const screen = await run(
    app,
    python(`import tqdm
for n in range(200): print("line", n)
for epoch in tqdm.trange(3, desc="outer", mininterval=0):
  for step in tqdm.trange(50, desc="inner", mininterval=0, leave=False): pass
input("go on? ")`),
  );
  await expect(app.page.getByLabel('Output', { exact: true })).toContainText('Waiting for input');
  await expect(screen.getByText('go on?')).toBeInViewport({ ratio: 1 });
  await app.press('Enter');
  await expect(app.page.locator('.title')).toContainText('done');

  const save = join(freshDir(), 'output.txt');
  await app.answerFileDialogs({ save });
  await app.button('Save the output').click();
  await expect.poll(() => existsSync(save)).toBe(true);
  expect(readFileSync(save, 'utf8')).toMatch(/\nline 199\nouter: 100%[^\n]*3\/3[^\n]*\ngo on\?\n$/);
});

test('typing replaces the last command, and its folder can be picked', async ({ app }) => {
  await expect(await run(app, 'echo first')).toContainText('first');
  await app.page.getByRole('navigation').getByRole('button', { name: 'Runs' }).click();
  await app.press('x');
  await expect(app.page.getByLabel('Command', { exact: true })).toBeFocused();
  await app.page.keyboard.type('pwd');
  const folder = freshDir();
  await app.answerFileDialogs({ open: folder });
  await app.button('Choose…').click();
  await expect(app.page.getByLabel('In folder')).toHaveValue(folder);
  await app.button('Run').click();
  await expect(app.page.locator('.xterm-rows')).toHaveText(folder);
});
