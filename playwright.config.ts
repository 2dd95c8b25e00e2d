import { defineConfig } from '@playwright/test';

// Playwright sets FORCE_COLOR. With both set, Node adds a warning to the output that tests compare.
delete process.env.NO_COLOR;

export default defineConfig({
  testDir: 'e2e',
  // The rest lean on /proc, and on a stand-in for NVML that only Linux loads.
  ...(process.platform === 'win32' && { testMatch: /(lab|gpu|own-programs|security)\.spec/ }),
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  forbidOnly: !!process.env.CI,
  reporter: 'list',
});
