// npm run test:slurm: starts a one-node Slurm of its own, and waits out a real time limit.
import { buildCli, buildNative } from './lib/builds.js';
import { ensureNodeModules } from './lib/node-modules.js';
import { IS_ROOT, main, runLine, SetupError, tool } from './lib/shell.js';
import { ensureSystemPackages, TO_BUILD, TO_TEST_SLURM } from './lib/system-packages.js';

await main(async () => {
  if (!IS_ROOT)
    throw new SetupError('slurmd must run as root. Use a container or a spare machine.');
  ensureSystemPackages([...TO_BUILD, ...TO_TEST_SLURM]);
  ensureNodeModules();
  buildNative({ checks: false });
  await buildCli();
  const env = { ...process.env, WARPWATCH_TEST_SLURM: '1' };
  runLine([...tool('vitest'), 'run', 'tests/slurm'], { env });
});
