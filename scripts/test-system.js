// npm run test:system: Wine, sshd, Prometheus, a browser, sanitizers and packaging.
import { buildSanitized, buildTypes } from './lib/builds.js';
import { prepareChecks } from './lib/prepare-checks.js';
import { playwright, vitest } from './lib/runners.js';
import { ensureServers } from './lib/servers.js';
import { announce, main, SetupError } from './lib/shell.js';
import { runSideBySide } from './lib/side-by-side.js';
import {
  ensureSystemPackages,
  TO_TEST_IN_A_BROWSER,
  TO_TEST_UNDER_WINE,
} from './lib/system-packages.js';
import { ensureWindowsPrograms } from './lib/windows-programs.js';

await main(async () => {
  if (process.platform !== 'linux') throw new SetupError('The system tests run on Linux only.');
  await prepareChecks();
  ensureSystemPackages([...TO_TEST_UNDER_WINE, ...TO_TEST_IN_A_BROWSER]);
  if (TO_TEST_UNDER_WINE.length > 0) ensureWindowsPrograms();
  ensureServers('ssh', 'prometheus');
  buildSanitized();
  buildTypes();
  announce('System tests (those for a GPU are skipped without one)');
  await runSideBySide({
    tests: { system: vitest('system', 'gpu'), window: playwright('system', 'gpu') },
  });
});
