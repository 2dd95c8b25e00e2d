// npm run build
import { buildAll, buildTypes } from './lib/builds.js';
import { ensureNodeModules } from './lib/node-modules.js';
import { main } from './lib/shell.js';
import { ensureSystemPackages, TO_BUILD } from './lib/system-packages.js';

await main(async () => {
  ensureSystemPackages(TO_BUILD);
  ensureNodeModules();
  await buildAll({ checks: false });
  buildTypes();
});
