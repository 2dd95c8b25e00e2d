// The main job, in the real window on a real GPU.
import { expect, expectRisingBar, test, violationsIn } from './fixtures.ts';

test.beforeEach(async ({ app }) => {
  const { value } = await app.page.evaluate(() => globalThis.warpwatch.request('machine', null));
  test.skip(!!value.obstacle && !process.env.WARPWATCH_REQUIRE_GPU, value.obstacle?.cause);
});

test('photons rise in mid-kernel', async ({ app }) => {
  await app.start('photons', 5, '0');
  await expectRisingBar(app, 'photons', 10);
  await expect(app.row('photons')).toContainText(/done.*100%/s);
  await app.row('photons').click();
  await expect(app.page.getByRole('region', { name: 'Result' })).toContainText('van de Hulst');
});

test('Cancel ends a long kernel early', async ({ app }) => {
  await app.start('photons', 60, '0');
  await expectRisingBar(app, 'photons', 2);
  await app.button('Cancel').click();
  await expect(app.row('photons')).toContainText('cancelled');
  expect(await app.percent('photons')).toBeLessThan(50);
});

test('a stall names its block and its line', async ({ app }) => {
  await app.start('stall', 0.5, '0');
  await expect(app.row('stall')).toContainText(/stalled.*block 17 has not finished/s);
  await app.row('stall').click();
  await app.button('Where is it stuck?').click();
  const answer = app.page.getByLabel('Where it is');
  await expect(answer).toContainText(/block 17 spins at stall\.cu:\d+/, { timeout: 30_000 });
  await expect(answer).toContainText('while (!*released)');
  expect(await violationsIn(app.page)).toEqual([]);
});
