// npm run dist: packages for this system, into dist/. With --release, ones that are fit to publish.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildCli, buildNative, buildTypes, buildWindow } from './lib/builds.js';
import { ensureElectron, refuseBorrowedElectron } from './lib/electron-runtime.js';
import { checkGpuCode } from './lib/gpu-code.js';
import { CAN_BUILD_LINUX_WHEEL, packageLinuxWheel } from './lib/linux-wheel.js';
import { ensureNodeModules } from './lib/node-modules.js';
import { packageApp, packageForNpm, packageWheel } from './lib/packages.js';
import { buildPage } from './lib/page.js';
import { ensurePythonTools } from './lib/python.js';
import { ensureReleaseToolkit } from './lib/release-toolkit.js';
import { announce, DIST, main, OUT, SetupError } from './lib/shell.js';
import { ensureSystemPackages, TO_BUILD } from './lib/system-packages.js';

const FLAGS = ['--release', '--installers'];

await main(async () => {
  const flags = process.argv.slice(2);
  const unknown = flags.find((flag) => !FLAGS.includes(flag));
  if (unknown)
    throw new SetupError(`There is no flag ${unknown}. There are ${FLAGS.join(' and ')}.`);
  const isRelease = flags.includes('--release');

  ensureSystemPackages(TO_BUILD);
  ensureNodeModules();
  ensurePythonTools();
  const electron = await ensureElectron();
  if (isRelease) refuseBorrowedElectron(electron);
  const nvcc = isRelease ? ensureReleaseToolkit() : undefined;
  buildNative({ checks: false, nvcc });
  if (isRelease) announce(checkGpuCode(OUT));
  await buildCli();
  buildTypes();
  buildWindow();
  await buildPage();

  rmSync(DIST, { recursive: true, force: true });
  mkdirSync(DIST);
  packageForNpm(DIST);
  packageWheel(DIST);
  if (CAN_BUILD_LINUX_WHEEL) {
    const { tool } = packageLinuxWheel(DIST, { nvcc });
    if (isRelease) checkGpuCode(join(tool, 'out'));
  } else if (process.platform === 'linux') {
    announce('The wheel with the command is left out: it needs x86-64, and micromamba or conda');
  }
  packageApp(DIST, { installers: flags.includes('--installers') });
  announce(`The packages are in ${DIST}`);
});
