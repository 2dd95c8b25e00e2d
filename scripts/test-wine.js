// npm run test:wine: runs the SDKs and the monitor as Windows programs.
import { buildCli, buildNative } from './lib/builds.js';
import { ensureNodeModules } from './lib/node-modules.js';
import { main, runLine, SetupError, tool } from './lib/shell.js';
import {
  CAN_BUILD_FOR_WINDOWS,
  ensureSystemPackages,
  TO_BUILD,
  TO_TEST_UNDER_WINE,
} from './lib/system-packages.js';
import { ensureWindowsPrograms } from './lib/windows-programs.js';

await main(async () => {
  if (!CAN_BUILD_FOR_WINDOWS) throw new SetupError('These tests need Debian or Ubuntu on x86-64.');
  ensureSystemPackages([...TO_BUILD, ...TO_TEST_UNDER_WINE]);
  ensureNodeModules();
  ensureWindowsPrograms();
  buildNative({ checks: false });
  await buildCli();
  const env = { ...process.env, WARPWATCH_TEST_WINE: '1' };
  runLine([...tool('vitest'), 'run', 'tests/windows/wine.test.ts'], { env });
});
