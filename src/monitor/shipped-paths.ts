/** The files that come with Warpwatch and that other programs open. */
import { fileURLToPath } from 'node:url';

// This file and its bundles are all two folders below the package's root.
const ROOT = '../../';
const shipped = (path: string): string => fileURLToPath(new URL(ROOT + path, import.meta.url));

export const SDK_PATHS = {
  include: shipped('sdk/cpp/include'),
  cmake: shipped('sdk/cpp/cmake'),
  python: shipped('sdk/python'),
};

export const NATIVE_PATHS = {
  inject: shipped('out/native/warpwatch-inject.so'),
  patch: shipped('out/native/block-exit.fatbin'),
};

export const CLI_PATH = shipped('out/node/cli.js');
