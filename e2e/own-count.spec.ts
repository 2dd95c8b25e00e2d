import AxeBuilder from '@axe-core/playwright';
import { appendLiveLog, appendLog, end, start } from '../tests/support/logs.ts';
import { expect, test } from './fixtures.ts';

/** Ten minutes of a command that launches 1,000 kernels a second, with `countAt(t)` as its own count. */
function commandOf(name, countAt) {
  const lines = Array.from({ length: 300 }, (_, at) => 2 * (at + 1)).flatMap((t) => [
    { type: 'progress', t, site: 1, initial: 0, unit: 'steps', ...countAt(t) },
    { type: 'value', t, name: 'loss', value: 20 / (t + 10) },
    {
      type: 'activity',
      t,
      verdict: 'worked',
      launched: 1000 * t,
      busySeconds: 0.9 * t,
      copiedBytes: 0,
    },
    { t, done: 1000 * t },
  ]);
  const startedAt = new Date(Date.now() - 600_000).toISOString();
  return [start({ name, startedAt, unit: 'launches', tellsOfFlights: true }), ...lines];
}

const fit = (rate, total) => (t) => ({
  ...{ bar: 'a', source: 'fit', done: rate * t, total },
  ...{ epoch: Math.ceil((10 * rate * t) / total), epochs: 10 },
});
const rounds = (t) => {
  const round = Math.floor(t / 250) + 1;
  return { bar: `${round}`, source: 'bar', round, done: t % 250, total: 250 };
};

test('a command’s own count is the same in its row, its detail and Compare', async ({ app }) => {
  const { page, row, dir } = app;
  appendLiveLog(dir, 'live', ...commandOf('tonight', fit(4, 6000)));
  appendLog(dir, 'ended', ...commandOf('yesterday', fit(10, 6000)), end(600, 600_000));
  appendLiveLog(dir, 'rounds', ...commandOf('by hand', rounds));
  await expect(row('tonight')).toContainText(/epoch 4 of 10.*40%.*loss.*4\.00\/s.*15:00/s);
  await expect(row('yesterday')).toContainText(/100%.*10\.0\/s/s);
  await expect(row('by hand')).toContainText(
    /round 3, 40%.*100 of 250 steps.*1\.00\/s\s*10:00\s*–/s,
  );

  const headline = page.getByRole('region', { name: 'Progress' });
  await row('by hand').click();
  await expect(headline).toContainText(/Round 3, 40%.*100 of 250 steps.*2:3\d left in this round/s);
  await app.press('Escape');
  await row('tonight').click();
  await expect(headline).toContainText(/40%.*4\.00\/s.*2,400 of 6,000 steps · epoch 4 of 10/s);
  await expect(page.getByLabel('Rate over time')).toBeVisible();
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
  await app.press('Escape');

  for (const name of ['tonight', 'yesterday']) await page.getByLabel(`Select ${name}`).click();
  await page.getByRole('button', { name: /^Compare/ }).click();
  const legend = page.getByRole('region', { name: 'Legend' });
  for (const text of ['2,400 of 6,000 steps', '6,000 of 6,000 steps', '4.00/s', '10.0/s'])
    await expect(legend).toContainText(text);
});
