import { existsSync } from 'node:fs';
import { announce, capture, IS_ROOT, requireCmake, run, SetupError, which } from './shell.js';

/** @typedef {{ packages: string[], present: () => boolean }} Need */

/** @type {(name: string, ...packages: string[]) => Need} */
const program = (name, ...packages) => ({ packages, present: () => !!which(name) });

/** @type {(file: string, name: string) => Need} */
const library = (file, name) => ({
  packages: [name],
  present: () => capture(which('ldconfig') ?? '/sbin/ldconfig', ['-p'])?.includes(file) ?? true,
});

export const TO_BUILD = [program('c++', 'g++'), program('make', 'make'), program('cmake', 'cmake')];

export const TO_SHOW_A_WINDOW = [
  library('libgtk-3.so.0', 'libgtk-3-0'),
  library('libnss3.so', 'libnss3'),
  library('libasound.so.2', 'libasound2'),
  library('libgbm.so.1', 'libgbm1'),
  // Electron loads this by hand, and without it dies with no message.
  library('libX11-xcb.so.1', 'libx11-xcb1'),
];

export const TO_TEST = [
  program('xvfb-run', 'xvfb'),
  program('xauth', 'xauth'),
  library('libGLX_mesa.so.0', 'libglx-mesa0'),
  program('git', 'git'),
  program('busybox', 'busybox'),
  program('gdb', 'gdb'),
  program('script', 'bsdutils'),
  program('ssh', 'openssh-client'),
];

export const findBrowser = () =>
  ['chromium', 'google-chrome', 'chromium-browser'].map((name) => which(name)).find(Boolean);

/** For `serve` and reports. */
export const TO_TEST_IN_A_BROWSER = [{ packages: ['chromium'], present: () => !!findBrowser() }];

/** For the Windows build of the SDK, which is tested on Debian and its kin. */
export const TO_TEST_UNDER_WINE =
  existsSync('/etc/debian_version') && process.arch === 'x64'
    ? [
        program('x86_64-w64-mingw32-g++-posix', 'g++-mingw-w64-x86-64-posix'),
        program('wine', 'wine', 'wine64'),
        // Without it, Linux now and then puts the heap at an address that Wine needs, and Wine exits.
        {
          packages: ['wine64-preloader'],
          present: () => !!capture('dpkg', ['--listfiles', 'wine64-preloader']),
        },
      ]
    : [];

/**
 * Installs what is missing as root; otherwise stops with the one line to run.
 * @param {Need[]} needs
 */
export function ensureSystemPackages(needs) {
  if (process.platform !== 'linux') return requireCmake();
  const missing = needs.filter((need) => !need.present()).flatMap((need) => need.packages);
  if (missing.length === 0) return;
  if (!which('apt-get')) {
    throw new SetupError(`Install your system’s versions of these packages: ${missing.join(' ')}`);
  }
  if (!IS_ROOT) {
    const line = [
      'sudo apt-get update',
      `sudo apt-get install -y --no-install-recommends ${missing.map(aptName).join(' ')}`,
    ].join(' && ');
    throw new SetupError(`System packages are missing. Run this, then try again:\n\n  ${line}`);
  }
  announce(`Installing ${missing.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], { env });
  const install = ['install', '-y', '-qq', '--no-install-recommends', ...missing.map(aptName)];
  run('apt-get', install, { env, stdio: ['ignore', 'ignore', 'inherit'] });
}

/**
 * Ubuntu 24.04 and Debian 13 renamed many libraries.
 * @param {string} name
 */
function aptName(name) {
  return capture('apt-cache', ['show', `${name}t64`]) ? `${name}t64` : name;
}
