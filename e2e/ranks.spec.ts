import { startSimulatedJob } from '../bench/ranks/simulated.ts';
import { startExec } from '../tests/support/exec.ts';
import { asRank, onScriptedNccl, rankScenario } from '../tests/support/scripted-ranks.ts';
import { expect, test, violationsIn } from './fixtures.ts';

test('four ranks show who waits for whom, and Force stop ends them all', async ({ app }) => {
  const { page, row, dir } = app;
  const env = onScriptedNccl();
  const ranks = [0, 1, 2, 3].map((rank) =>
    startExec(['--name', 'train', '--', ...rankScenario('loader')], {
      dir,
      env: { ...env, ...asRank(rank, 4) },
    }),
  );
  await expect(row('train').first()).toContainText(/rank 1 .*holds/, { timeout: 30_000 });
  await row('train').click();
  const map = page.getByRole('img', { name: 'Map of the ranks' });
  await expect(map.locator('[data-role=holds]')).toHaveText(/Rank 1/);
  await expect(map.locator('[data-role=waits]')).toHaveCount(3);
  await map.getByText('Rank 3').hover();
  await expect(map.locator('.needed')).toHaveText(/Rank 1/);
  expect(await violationsIn(page)).toEqual([]);

  // A rank that is in a collective cannot hear a Cancel.
  await app.answerDialogs(true);
  await app.button('Cancel').click();
  await app.button('Force stop').click({ timeout: 30_000 });
  const ends = await Promise.all(ranks.map(({ ended }) => ended));
  expect(ends.map(({ code }) => code)).not.toContain(0);
});

test('a job of 1,024 simulated ranks has a cell for each, and its charts', async ({ app }) => {
  const { page, row, dir } = app;
  const stop = startSimulatedJob(dir, 1024, 777);
  try {
    await expect(row('python train.py')).toContainText(/rank 777 .*holds/, { timeout: 60_000 });
    await row('python train.py').click();
    const map = page.getByRole('img', { name: 'Map of the ranks' });
    await expect(map.locator('[data-role=waits]')).toHaveCount(1023);
    await expect(map.locator('[data-role=holds]')).toHaveAttribute(
      'title',
      'Rank 777: at train.py:20 in next_batch',
    );
    await expect(page.getByLabel('Over time').getByText('Progress', { exact: true })).toBeVisible();
  } finally {
    stop();
  }
});
