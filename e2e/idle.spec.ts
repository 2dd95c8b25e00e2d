import { appendLiveLog, appendLog, end, start } from '../tests/support/logs.ts';
import { expect, test, violationsIn } from './fixtures.ts';

const GIB = 2 ** 30;
const IDLE = {
  ...{ type: 'idle', seconds: 60, share: 0.62, stepsASecond: 10 },
  entries: [
    {
      ...{ file: '/home/me/train.py', line: 31, text: 'for x, y in loader:  # <b>x</b>' },
      ...{ share: 0.48, doing: 'workers' },
      workers: { count: 2, file: '/home/me/data.py', line: 19, function: 'augment' },
    },
    {
      ...{ file: '/home/me/train.py', line: 40, text: 'log(loss.item())' },
      ...{ share: 0.11, doing: 'syncs', waitsASecond: 30 },
    },
  ],
};

/** An hour of training. If it is slow, its loader falls behind halfway, and its memory leaks. */
function hourOf(name, isSlow) {
  const minutes = Array.from({ length: 60 }, (_, at) => 60 * (at + 1)).flatMap((t) => [
    {
      ...{ type: 'usage', t, since: t - 60 },
      shares:
        isSlow && t > 1800
          ? { busy: 0.38, loading: 0.48, syncs: 0.11, python: 0.03 }
          : { busy: 0.92, syncs: 0.08 },
    },
    {
      type: 'memory',
      t,
      bytes: Math.round((20 + (isSlow ? t / 72 : 0)) * GIB),
      limitBytes: 80 * GIB,
    },
    {
      type: 'activity',
      t,
      verdict: 'worked',
      launched: 1000 * t,
      busySeconds: 0.38 * t,
      copiedBytes: 0,
    },
    { t, done: 1000 * t },
  ]);
  return [start({ name, unit: 'launches' }), ...minutes, ...(isSlow ? [{ ...IDLE, t: 3600 }] : [])];
}

test('a slow run shows its lines, its causes over time and its leak, and Compare has both runs’ charts', async ({
  app,
}) => {
  const { page, row, dir } = app;
  appendLiveLog(dir, 'slow', ...hourOf('tonight', true));
  appendLog(dir, 'fine', ...hourOf('yesterday', false), end(3600, 3_600_000));
  await expect(row('tonight')).toContainText('out of memory in about 12 minutes');

  await row('tonight').click();
  const panel = page.getByRole('region', { name: 'Why is it slow?' });
  await expect(panel).toContainText('The GPU was idle 62% of the last minute.');
  await expect(panel.getByRole('listitem')).toHaveText([
    /48%\s+train\.py:31\s+for x, y in loader:\s+# <b>x<\/b>\s+Waiting for 2 workers, which are at data\.py:19 in augment/,
    /11%\s+train\.py:40\s+log\(loss\.item\(\)\)\s+Waits for the GPU 3 times a step/,
  ]);
  const charts = page.getByRole('region', { name: 'Over time' });
  await expect(charts.getByRole('listitem')).toHaveText([
    'Busy',
    'Loading',
    'Waits for the GPU',
    'Python',
  ]);
  await expect(charts).toContainText('70 GiB of 80 GiB');
  expect(await violationsIn(page)).toEqual([]);
  await app.press('Escape');

  for (const name of ['tonight', 'yesterday']) await row(name).getByRole('checkbox').click();
  await app.press('=');
  await expect(page.getByRole('img', { name: /GPU busy, and why it was idle/ })).toHaveCount(2);
  await expect(page.getByRole('img', { name: 'GPU memory over time' })).toBeVisible();
});
