import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { releaseArchitectures } from './gpu-code.js';
import { buildPage } from './page.js';
import { stampPlatform } from './platform.js';
import { announce, CACHE, OUT, ROOT, runLine, tool, which } from './shell.js';

/** All but the first are built on Linux only, and the last only with nvcc too. */
export const NATIVE_FILES = [
  'warpwatch.node',
  'warpwatch-inject.so',
  'warpwatch-preload.so',
  'warpwatch-parent',
  'warpwatch-terminal',
  'block-exit.fatbin',
];

const WITH_CUDA = process.env.WARPWATCH_CUDA !== '0';

/** @param {string} name */
const buildDir = (name) =>
  join(CACHE, WITH_CUDA || name.endsWith('release') ? name : `${name}-cpu`);
/** @param {string} dir */
const cmakeJs = (dir) => [...tool('cmake-js'), '--out', dir, '--log-level', 'error'];
const ON_ALL_CORES = ['--parallel', String(availableParallelism())];

/**
 * Configures and builds with cmake-js, and returns the folder of what it built.
 * @param {string} name of the build folder
 * @param {Record<string, boolean | string>} options for CMakeLists.txt
 */
function compileNative(name, options) {
  const dir = buildDir(name);
  // CMake remembers that it found no nvcc, even after one has been installed.
  const cache = join(dir, 'CMakeCache.txt');
  const missedNvcc =
    existsSync(cache) && /CUDA_COMPILER:\w+=.*NOTFOUND/.test(readFileSync(cache, 'utf8'));
  if (missedNvcc && which('nvcc')) rmSync(dir, { recursive: true });

  const defines = Object.entries(options).map(([key, value]) => `--CD${key}=${value}`);
  runLine([...cmakeJs(dir), 'configure', ...defines, '--CDCMAKE_MESSAGE_LOG_LEVEL=NOTICE']);
  runLine([...cmakeJs(dir), 'build', ...ON_ALL_CORES]);
  return join(dir, 'Release');
}

/** @param {string} [nvcc] for a release */
const cudaOptions = (nvcc) => ({
  WARPWATCH_CUDA: !!nvcc || WITH_CUDA,
  ...(nvcc && { CMAKE_CUDA_COMPILER: nvcc, CMAKE_CUDA_ARCHITECTURES: releaseArchitectures() }),
});

/**
 * Builds the native files so that they need only the C library that `compiler` knows. Returns their folder.
 * @param {{ compiler: string, nvcc?: string }} options
 */
export function buildPortableNative({ compiler, nvcc }) {
  announce('Building the addon for older systems');
  const linking = '-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -s';
  return compileNative(nvcc ? 'portable-release' : 'portable', {
    ...cudaOptions(nvcc),
    CMAKE_CXX_COMPILER: compiler,
    CMAKE_CUDA_HOST_COMPILER: compiler,
    ...Object.fromEntries(
      ['EXE', 'SHARED', 'MODULE'].map((kind) => [`CMAKE_${kind}_LINKER_FLAGS`, linking]),
    ),
  });
}

/**
 * @param {{ checks: boolean, nvcc?: string }} options `checks` adds the native tests and
 * benchmarks, and `nvcc` is for a release.
 */
export function buildNative({ checks, nvcc }) {
  announce('Building the addon');
  const built = compileNative(nvcc ? 'release' : checks ? 'checks' : 'native', {
    WARPWATCH_CHECKS: checks,
    ...cudaOptions(nvcc),
  });
  mkdirSync(join(OUT, 'native'), { recursive: true });
  for (const name of NATIVE_FILES) {
    const [source, target] = [join(built, name), join(OUT, 'native', name)];
    if (!existsSync(source)) {
      rmSync(target, { force: true });
      continue;
    }
    // Writing over the file would crash the programs that have it loaded.
    copyFileSync(source, `${target}.new`);
    renameSync(`${target}.new`, target);
  }
  stampPlatform();
}

/** The test programs that run under sanitizers. It follows a build with `checks`. */
export function buildSanitized() {
  announce('Building with sanitizers');
  runLine([...cmakeJs(buildDir('checks')), 'build', '--target', 'sanitized', ...ON_ALL_CORES]);
}

/** The CLI, the runner and the API, with their libraries inside: they need only Node. */
export async function buildCli() {
  announce('Building the command line');
  const { build } = await import('esbuild');
  const outdir = join(OUT, 'node');
  // string-width takes 30 ms to build its emoji pattern, and few commands meet a wide character.
  // esbuild runs a module that is only required at that call.
  const lazyStringWidth = "export default (text) => require('string-width').default(text);";
  rmSync(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: ROOT,
    entryPoints: {
      cli: 'src/cli/index.ts',
      runner: 'src/runner/index.ts',
      api: 'src/monitor/index.ts',
    },
    outdir,
    // Write `import * as z from 'zod'`: with `{ z }`, all of zod's 450 kB that we do not use stay in.
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    tsconfigRaw: {},
    // jsonc-parser's main file requires its parts in a way that no bundler can follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // Less to parse at each start. Names stay, and lines stay short, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [
      {
        name: 'lazy-string-width',
        setup(bundler) {
          bundler.onResolve({ filter: /^string-width$/ }, ({ path, kind }) =>
            kind === 'import-statement' ? { path, namespace: 'lazy' } : null,
          );
          bundler.onLoad({ filter: /./, namespace: 'lazy' }, () => ({
            contents: lazyStringWidth,
            resolveDir: ROOT,
          }));
        },
      },
    ],
    // For the libraries that are still CommonJS.
    banner: {
      js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url), __filename = import.meta.filename;",
    },
  });
  // Last, since it marks the build as whole. In the app, it is all that says these are modules.
  writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }\n');
}

export function buildTypes() {
  announce('Building the API’s types');
  runLine([...tool('typescript', 'tsc'), '--project', 'tsconfig.api.json']);
}

export function buildWindow() {
  announce('Building the window');
  runLine([...tool('electron-vite'), 'build', '--logLevel', 'warn']);
}

/** @param {{ checks: boolean }} options */
export async function buildAll(options) {
  buildNative(options);
  await buildCli();
  buildWindow();
  await buildPage();
}
