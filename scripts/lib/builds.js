import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { announce, CACHE, ROOT, runLine, tool, which } from './shell.js';

/** The second is built on Linux only, and the third only with nvcc too. */
const NATIVE_FILES = ['warpwatch.node', 'warpwatch-inject.so', 'block-exit.fatbin'];

/**
 * Configures and builds with cmake-js, and returns the addon's path.
 * @param {string} name of the build folder
 * @param {Record<string, boolean>} options for CMakeLists.txt
 */
export function compileNative(name, options) {
  const dir = join(CACHE, name);
  // CMake remembers that it found no nvcc, even after one has been installed.
  const cache = join(dir, 'CMakeCache.txt');
  const missedNvcc =
    existsSync(cache) && /CUDA_COMPILER:\w+=.*NOTFOUND/.test(readFileSync(cache, 'utf8'));
  if (missedNvcc && which('nvcc')) rmSync(dir, { recursive: true });

  const defines = Object.entries(options).map(([key, on]) => `--CD${key}=${on ? 'ON' : 'OFF'}`);
  const cmakeJs = [...tool('cmake-js'), '--out', dir, '--log-level', 'error'];
  runLine([...cmakeJs, 'configure', ...defines, '--CDCMAKE_MESSAGE_LOG_LEVEL=NOTICE']);
  runLine([...cmakeJs, 'build', '--parallel', String(availableParallelism())]);
  return join(dir, 'Release', 'warpwatch.node');
}

/** @param {{ checks: boolean }} options `checks` adds the native tests and benchmarks. */
export function buildNative({ checks }) {
  announce('Building the addon');
  const built = compileNative(checks ? 'checks' : 'native', { WARPWATCH_CHECKS: checks });
  const out = join(ROOT, 'out', 'native');
  mkdirSync(out, { recursive: true });
  for (const name of NATIVE_FILES) {
    const [source, target] = [join(built, '..', name), join(out, name)];
    if (!existsSync(source)) continue;
    // Writing over the file would crash the programs that have it loaded.
    copyFileSync(source, `${target}.new`);
    renameSync(`${target}.new`, target);
  }
}

export function buildCli() {
  announce('Building the command line');
  runLine([...tool('vite'), 'build', '--config', 'vite.node.config.ts']);
}

export function buildWindow() {
  announce('Building the window');
  runLine([...tool('electron-vite'), 'build', '--logLevel', 'warn']);
}

/** @param {{ checks: boolean }} options */
export function buildAll(options) {
  buildNative(options);
  buildCli();
  buildWindow();
}
