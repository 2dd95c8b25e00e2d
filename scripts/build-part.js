// Builds `cli` or `native` for an installed package's first use. It installs nothing.
import { buildCli, buildNative } from './lib/builds.js';
import { main, requireCmake } from './lib/shell.js';

await main(async () => {
  if (process.argv[2] === 'cli') return buildCli();
  requireCmake();
  buildNative({ checks: false });
});
