import { buildAll, buildTypes } from './builds.js';
import { ensureElectron } from './electron-runtime.js';
import { ensureNodeModules } from './node-modules.js';
import { ensureNvidiaHeaders } from './nvidia-headers.js';
import { ensurePythonTools } from './python.js';
import {
  ensureSystemPackages,
  TO_BUILD,
  TO_BUILD_FOR_WINDOWS,
  TO_SHOW_A_WINDOW,
  TO_TEST,
} from './system-packages.js';

/** Installs and builds all that tests and benchmarks need. */
export async function prepareChecks({ mingw = false } = {}) {
  ensureSystemPackages([
    ...TO_BUILD,
    ...TO_SHOW_A_WINDOW,
    ...TO_TEST,
    ...(mingw ? TO_BUILD_FOR_WINDOWS : []),
  ]);
  ensureNodeModules();
  ensurePythonTools();
  ensureNvidiaHeaders();
  await ensureElectron();
  await buildAll({ checks: true });
  buildTypes();
}
