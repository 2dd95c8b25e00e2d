// npm start: installs, builds and opens the app, or shows a run in the terminal where it cannot.
import { spawnSync } from 'node:child_process';
import { buildAll } from './lib/builds.js';
import { ensureElectron, SANDBOX_FLAGS } from './lib/electron-runtime.js';
import { ensureNodeModules } from './lib/node-modules.js';
import { announce, main, ROOT, run, SetupError } from './lib/shell.js';
import { ensureSystemPackages, TO_BUILD, TO_SHOW_A_WINDOW } from './lib/system-packages.js';

async function openWindow() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new SetupError('There is no display (DISPLAY and WAYLAND_DISPLAY are not set).');
  }
  ensureSystemPackages(TO_SHOW_A_WINDOW);
  const electron = await ensureElectron();
  announce('Opening Warpwatch');
  const args = [ROOT, ...SANDBOX_FLAGS, ...process.argv.slice(2)];
  // Editors' terminals set ELECTRON_RUN_AS_NODE.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  const began = performance.now();
  const { status } = spawnSync(electron, args, { stdio: 'inherit', env });
  if (status !== 0 && performance.now() - began < 5000) {
    throw new SetupError(
      'Electron did not start; its reason is above. If that is its sandbox helper, see docs/install.md.',
    );
  }
  process.exitCode = status ?? 1;
}

await main(async () => {
  ensureSystemPackages(TO_BUILD);
  ensureNodeModules();
  await buildAll({ checks: false });
  try {
    await openWindow();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    announce(
      `The window cannot open. ${error.message}\n  Here is a run in the terminal instead.\n`,
    );
    run(process.execPath, ['bin/warpwatch.js', 'run', 'photons', '--seconds', '5']);
    console.error('\nFor more: npx warpwatch --help');
  }
});
