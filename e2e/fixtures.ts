import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { killStrays } from '../tests/support/processes.ts';
import { freshDir } from '../tests/support/logs.ts';
import { writeMixedRuns } from '../tests/support/mixed-runs.ts';
import { launchApp } from './launch.ts';

export { expect };

export const test = base.extend({
  appEnv: [{}, { option: true }],
  hasMixedRuns: [false, { option: true }],
  app: async ({ appEnv, hasMixedRuns }, use) => {
    const dir = freshDir();
    if (hasMixedRuns) writeMixedRuns(dir);
    const app = await launchApp({ dir, env: appEnv });
    if (hasMixedRuns) await app.page.getByRole('heading', { name: 'Runs 300' }).waitFor();
    await use(app);
    await app.close().finally(killStrays);
  },
});

/** Waits for the bar of a run to show this many rising values. */
export async function expectRisingBar(app, name, values) {
  for (let seen = 0, last = 0; seen < values; seen++) {
    await expect.poll(() => app.percent(name), { intervals: [20] }).toBeGreaterThan(last);
    last = await app.percent(name);
    expect(last).toBeLessThan(100);
  }
}

/** What axe finds. Its legacy mode opens no second page, which Electron could not. */
export const violationsIn = async (page) =>
  (await new AxeBuilder({ page }).setLegacyMode().analyze()).violations;
