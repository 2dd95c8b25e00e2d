/** The files that come with Warpwatch and that other programs open. */
import { fileURLToPath } from 'node:url';

// This file and its bundles are all two folders below the package's root.
const ROOT = '../../';
// In the installed app they lie beside its archive.
const shipped = (path: string): string =>
  fileURLToPath(new URL(ROOT + path, import.meta.url)).replace(
    /([/\\]app\.asar)(?=[/\\])/,
    '$1.unpacked',
  );

export const SDK_PATHS = {
  include: shipped('sdk/cpp/include'),
  cmake: shipped('sdk/cpp/cmake'),
  python: shipped('sdk/python'),
};

export const NATIVE_PATHS = {
  addon: shipped('out/native/warpwatch.node'),
  inject: shipped('out/native/warpwatch-inject.so'),
  preload: shipped('out/native/warpwatch-preload.so'),
  parent: shipped('out/native/warpwatch-parent'),
  terminal: shipped('out/native/warpwatch-terminal'),
  patch: shipped('out/native/block-exit.fatbin'),
};

/** What `exec` puts on PYTHONPATH. */
export const EXEC_SITE = shipped('sdk/python/exec_site');

/** The views as one file, for `serve` and for reports. */
export const PAGE_PATH = shipped('out/page/index.html');

export const CLI_PATH = shipped('out/node/cli.js');
export const RUNNER_PATH = shipped('out/node/runner.js');
/** Only a source checkout has this script. */
export const START_SCRIPT = shipped('scripts/start.js');
