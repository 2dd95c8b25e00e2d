// npm may run no install script, so an installed package builds what it lacks when it is first used.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OUT, PLATFORM, PLATFORM_FILE, ROOT } from './shell.js';

const LOCK = join(OUT, 'building');

const IS_BUILT = {
  cli: () => existsSync(join(OUT, 'node', 'package.json')),
  // A package that was packed on another kind of machine has the wrong addon.
  native: () => existsSync(PLATFORM_FILE) && readFileSync(PLATFORM_FILE, 'utf8') === PLATFORM,
};

/**
 * Whether the part is there now. It prints nothing on stdout, which may be meant for JSON.
 * @param {keyof typeof IS_BUILT} part
 */
export async function buildIfMissing(part) {
  if (IS_BUILT[part]()) return true;
  try {
    while (!takeLock()) await sleep(200); // several ranks may start at once
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    console.error(
      `warpwatch: it must finish building in ${ROOT}, and cannot write there (${code}). Run "warpwatch devices" once as that folder’s owner.`,
    );
    return false;
  }
  try {
    if (IS_BUILT[part]()) return true;
    console.error(
      'warpwatch: this is its first use, so it builds itself. That can take a few minutes.',
    );
    spawnSync(process.execPath, [join(ROOT, 'scripts', 'build-part.js'), part], {
      stdio: ['ignore', 2, 2],
    });
    return IS_BUILT[part]();
  } finally {
    rmSync(LOCK, { force: true });
  }
}

function takeLock() {
  mkdirSync(OUT, { recursive: true });
  try {
    writeFileSync(LOCK, String(process.pid), { flag: 'wx' });
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
  }
  try {
    process.kill(Number(readFileSync(LOCK, 'utf8')) || process.pid, 0);
  } catch (error) {
    // Its builder was interrupted.
    if (/** @type {NodeJS.ErrnoException} */ (error).code === 'ESRCH')
      rmSync(LOCK, { force: true });
  }
  return false;
}
