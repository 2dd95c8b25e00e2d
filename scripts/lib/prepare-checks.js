import { buildAll, buildTypes } from './builds.js';
import { ensureElectron } from './electron-runtime.js';
import { ensureNodeModules } from './node-modules.js';
import { ensureNvidiaHeaders } from './nvidia-headers.js';
import { ensurePythonTools } from './python.js';
import {
  ensureSystemPackages,
  TO_BUILD,
  TO_SHOW_A_WINDOW,
  TO_TEST,
  TO_TEST_UNDER_WINE,
} from './system-packages.js';
import { ensureWindowsPrograms } from './windows-programs.js';

/** Installs and builds all that tests and benchmarks need. */
export async function prepareChecks({ wine = false } = {}) {
  ensureSystemPackages([
    ...TO_BUILD,
    ...TO_SHOW_A_WINDOW,
    ...TO_TEST,
    ...(wine ? TO_TEST_UNDER_WINE : []),
  ]);
  ensureNodeModules();
  ensurePythonTools();
  ensureNvidiaHeaders();
  if (wine && TO_TEST_UNDER_WINE.length > 0) ensureWindowsPrograms();
  await ensureElectron();
  await buildAll({ checks: true });
  buildTypes();
}
