// Turns what is built in out/ into packages.
import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageDeb } from './deb.js';
import { findElectron } from './electron-runtime.js';
import { PYTHON_SDK, pythonTool } from './python.js';
import { announce, MANIFEST, npm, run, runLine, tool } from './shell.js';

/** @param {string} dist */
export function packageForNpm(dist) {
  announce('Packing the npm package');
  runLine(npm('pack', '--loglevel=error', '--pack-destination', dist));
  return join(dist, `warpwatch-${MANIFEST.version}.tgz`);
}

/** @param {string} dist */
export function packageWheel(dist) {
  announce('Building the Python wheel');
  const offline = ['--no-index', '--no-deps', '--no-build-isolation'];
  run(pythonTool('python'), [
    '-m',
    'pip',
    'wheel',
    '--quiet',
    ...offline,
    '--wheel-dir',
    dist,
    PYTHON_SDK,
  ]);
  return join(dist, `warpwatch-${MANIFEST.version}-py3-none-any.whl`);
}

/**
 * The app's folder, and on Linux a tar.gz and a .deb of it.
 * @param {string} dist
 * @param {{ installers: boolean }} options The AppImage and NSIS need tools from the internet.
 */
export function packageApp(dist, { installers }) {
  announce('Packaging the app');
  const settings = [
    `-c.directories.output=${dist}`,
    `-c.electronDist=${dirname(findElectron() ?? '')}`,
  ];
  runLine([
    ...tool('electron-builder'),
    ...(installers ? [] : ['--dir']),
    '--publish=never',
    ...settings,
  ]);
  if (process.platform !== 'linux') return null;

  const name = `warpwatch-${MANIFEST.version}-linux-${process.arch}`;
  renameSync(
    join(dist, process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`),
    join(dist, name),
  );
  run('tar', ['--owner=0', '--group=0', '-czf', `${name}.tar.gz`, name], { cwd: dist });
  return { archive: join(dist, `${name}.tar.gz`), deb: packageDeb(join(dist, name), dist) };
}
