// The wheel that holds the whole command: the pure wheel, with Node, the native files and the page added.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, relative } from 'node:path';
import { buildPortableNative, NATIVE_FILES } from './builds.js';
import { CONDA, createCondaEnvironment } from './conda.js';
import { packageWheel } from './packages.js';
import { pythonTool } from './python.js';
import { announce, CACHE, capture, MANIFEST, OUT, ROOT, run, SetupError } from './shell.js';

export const OLDEST_GLIBC = '2.28';
const TAG = `py3-none-manylinux_${OLDEST_GLIBC.replace('.', '_')}_x86_64`;
const PYPI_LIMIT_BYTES = 100e6;
const PREFIX = join(CACHE, 'wheel-tools');
const PACKAGES = [
  'nodejs=22',
  'gxx_impl_linux-64=13',
  `sysroot_linux-64=${OLDEST_GLIBC}`,
  'patchelf',
];
const TRIPLE = 'x86_64-conda-linux-gnu';

/** Where that C library itself is, for the tests. */
export const OLD_SYSTEM = join(PREFIX, TRIPLE, 'sysroot');
export const CAN_BUILD_LINUX_WHEEL =
  !!CONDA && process.platform === 'linux' && process.arch === 'x64';

/** @param {string} name */
const toolPath = (name) => join(PREFIX, 'bin', name);

function ensureTools() {
  const stamp = join(PREFIX, 'warpwatch-tools');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === PACKAGES.join()) return;
  announce(`Installing Node and a compiler for glibc ${OLDEST_GLIBC} from conda-forge`);
  rmSync(PREFIX, { recursive: true, force: true });
  createCondaEnvironment(PREFIX, PACKAGES);
  writeFileSync(stamp, PACKAGES.join());
}

/** @returns {{ name: string, version: string, license: string, files: string[], extracted_package_dir: string }[]} */
function installedPackages() {
  const records = join(PREFIX, 'conda-meta');
  return readdirSync(records)
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(records, name), 'utf8')));
}

/**
 * Copies Node, the libraries that it links, and the licences of all of them.
 * @param {string} runtime
 */
function copyRuntime(runtime) {
  const linked = (capture('ldd', [toolPath('node')]) ?? '').matchAll(/=> (.+) \(0x/g);
  const wanted = ['bin/node', ...[...linked].map(([, path = '']) => relative(PREFIX, path))];
  for (const {
    name,
    version,
    license,
    files,
    extracted_package_dir: source,
  } of installedPackages()) {
    const [licences, texts] = [join(runtime, 'licenses', name), join(source, 'info', 'licenses')];
    // GCC's libraries bring their exception to the GPL, and not its text.
    if (name === 'patchelf') cpSync(join(texts, 'COPYING'), join(runtime, 'licenses', 'GPL-3.0'));
    const own = files.filter((file) => wanted.includes(file));
    if (own.length === 0) continue;
    // From the package as it was published: an installed file has this machine's paths in it.
    for (const file of own) cpSync(join(source, file), join(runtime, file), { dereference: true });
    run(
      toolPath(`${TRIPLE}-strip`),
      own.map((file) => join(runtime, file)),
    );
    mkdirSync(licences, { recursive: true });
    if (existsSync(texts)) cpSync(texts, licences, { recursive: true });
    for (const file of files.filter((one) => one.startsWith('share/licenses/')))
      cpSync(join(source, file), join(licences, basename(file)));
    writeFileSync(
      join(licences, 'PACKAGE'),
      `${name} ${version} from conda-forge, under ${license}\n`,
    );
  }
}

/**
 * @param {string} built
 * @param {string} native
 */
function copyNative(built, native) {
  for (const name of NATIVE_FILES.filter((one) => existsSync(join(built, one)))) {
    cpSync(join(built, name), join(native, name));
    // conda-forge's compiler points every program at its own libraries.
    if (!name.endsWith('.fatbin'))
      run(toolPath('patchelf'), ['--remove-rpath', join(native, name)]);
  }
}

/**
 * It follows a build of the command line and the page. Returns the wheel, and the folder that has its `out`.
 * @param {string} dist
 * @param {{ nvcc?: string }} [options] for a release
 */
export function packageLinuxWheel(dist, { nvcc } = {}) {
  ensureTools();
  const built = buildPortableNative({ compiler: toolPath(`${TRIPLE}-g++`), nvcc });
  const [staging, name] = [join(CACHE, 'wheel'), `warpwatch-${MANIFEST.version}`];
  rmSync(staging, { recursive: true, force: true });
  const wheel = (/** @type {string[]} */ ...args) =>
    run(pythonTool('python'), ['-m', 'wheel', ...args], { stdio: ['ignore', 'ignore', 'inherit'] });
  wheel('unpack', '--dest', staging, packageWheel(staging));

  announce('Adding the command to it');
  // Installers put `scripts` in the environment's bin, and `data` beside that. So the command is
  // our own shell script, where an entry point would start Python, and change what a job inherits.
  const data = join(staging, name, `${name}.data`);
  const tool = join(data, 'data', 'libexec', 'warpwatch');
  cpSync(join(ROOT, 'bin', 'warpwatch'), join(data, 'scripts', 'warpwatch'));
  for (const part of ['node', 'page'])
    cpSync(join(OUT, part), join(tool, 'out', part), { recursive: true });
  const filter = (/** @type {string} */ path) => !/__pycache__|\.egg-info/.test(basename(path));
  cpSync(join(ROOT, 'sdk'), join(tool, 'sdk'), { recursive: true, filter });
  cpSync(join(ROOT, 'LICENSE'), join(tool, 'LICENSE'));
  copyNative(built, join(tool, 'out', 'native'));
  copyRuntime(join(tool, 'runtime'));

  const tags = join(staging, name, `${name}.dist-info`, 'WHEEL');
  writeFileSync(
    tags,
    readFileSync(tags, 'utf8')
      .replace('py3-none-any', TAG)
      .replace('Purelib: true', 'Purelib: false'),
  );
  wheel('pack', '--dest-dir', dist, join(staging, name));
  const path = join(dist, `${name}-${TAG}.whl`);
  if (statSync(path).size > PYPI_LIMIT_BYTES)
    throw new SetupError(`${path} is over PyPI’s limit of 100 MB.`);
  return { path, tool };
}
