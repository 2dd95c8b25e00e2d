// A detail leads with one sentence and the user's own line. The evidence is folded.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonTool } from '../scripts/lib/python.js';
import { exec, startExec } from '../tests/support/exec.ts';
import { appendLiveLog, freshDir, start, steady, still } from '../tests/support/logs.ts';
import { ROOT } from '../tests/support/scratch.ts';
import { expect, test, violationsIn } from './fixtures.ts';

function python(text) {
  const path = join(freshDir(), 'train.py');
  writeFileSync(path, text);
  return ['--name', 'train', pythonTool('python'), path];
}

const marked = ({ page }) => page.locator('figure [aria-current]');

test('a hung kernel, as a real GPU answered: the odd warp and its line, then the rest', async ({
  app,
}) => {
  const { page, dir } = app;
  copyFileSync(join(ROOT, 'tests', 'fixtures', 'why', 'halo.why'), join(dir, 'halo.why'));
  const first = start({ name: 'halo', total: 1000, startedAt: '2026-01-01' });
  appendLiveLog(dir, 'halo', first, ...steady(0, 2, 9), ...still(3, 60, 18));
  await app.row('halo').click();
  await expect(page.getByLabel('Where it is').getByRole('status')).toContainText(
    'block 17, warp 3 spins at halo.cu:2',
  );
  await expect(marked(app)).toContainText(/^\s*2.*while \(!\*f/s);

  const stacks = page.getByRole('region', { name: 'Stacks' });
  await expect(stacks.getByRole('listitem')).toHaveCount(0);
  await stacks.getByRole('heading').click();
  await expect(stacks.getByRole('listitem')).toContainText([
    /Block 17, warp 3 spins at halo.cu:2\s+.*while \(!\*f/,
    /other 7 warps wait at the barrier at halo.cu:3\s+__syncthreads/,
    /1,055 blocks .* spin at halo.cu:4/,
  ]);
  expect(await violationsIn(page)).toEqual([]);
});

test('a Python job that waits has its line, with the source around it as text', async ({ app }) => {
  const script = `import threading
lock = threading.Lock()
def save():
\twith lock:  # <b>first</b>
\t\tlock.acquire()
\t\tprint("saved")
save()`;
  const job = startExec(['--stall-after', '2s', ...python(script)], { dir: app.dir });
  await expect(app.row('train')).toContainText('stalled');
  await app.row('train').click();
  await app.button('Where is it stuck?').click();
  await expect(marked(app)).toContainText('lock.acquire()');
  expect(await app.page.locator('figure code > :last-child').allTextContents()).toEqual([
    'def save():',
    '    with lock:  # <b>first</b>',
    '        lock.acquire()',
    '        print("saved")',
    'save()',
  ]);
  job.child.kill();
  await job.ended;
});

test('a crash has its exception and the user’s line, with the library’s frames folded', async ({
  app,
}) => {
  const { page, dir } = app;
  await exec(python('import json\nconfig = json.loads("{")'), { dir });
  await app.row('train').click();
  const banner = page.getByRole('alert');
  await expect(banner.locator('.lead')).toContainText('JSONDecodeError');
  await expect(marked(app)).toContainText('config = json.loads("{")');
  await expect(banner.getByText('raw_decode')).toBeHidden();
  await banner.getByText('The whole traceback').click();
  await expect(banner.getByText('raw_decode')).toBeVisible();
  expect(await violationsIn(page)).toEqual([]);
});
