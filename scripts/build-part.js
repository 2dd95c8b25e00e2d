// Builds `cli` or `native` for an installed package's first use. It installs nothing.
import { buildCli, buildNative } from './lib/builds.js';
import { main, SetupError, which } from './lib/shell.js';

await main(async () => {
  if (process.argv[2] === 'cli') return buildCli();
  if (!which('cmake'))
    throw new SetupError('CMake was not found. Install it and a C++17 compiler, then try again.');
  buildNative({ checks: false });
});
