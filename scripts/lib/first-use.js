// npm may run no install script, so an installed package builds what it lacks when it is first used.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { nativeFilesSuit } from './platform.js';
import { OUT, ROOT } from './shell.js';

const LOCK = join(OUT, 'building');
const LONGEST_BUILD_MS = 1_800_000;

const IS_BUILT = {
  cli: () => existsSync(join(OUT, 'node', 'package.json')),
  native: nativeFilesSuit,
};

/**
 * Whether the part is there now. It prints nothing on stdout, which may be meant for JSON.
 * @param {keyof typeof IS_BUILT} part
 */
export async function buildIfMissing(part) {
  if (IS_BUILT[part]()) return true;
  const failureFile = join(OUT, `failed-${part}`);
  const lastFailure = () => (existsSync(failureFile) ? readFileSync(failureFile, 'utf8') : '');
  const earlierFailure = lastFailure();
  try {
    // Several ranks may start at once.
    for (let waits = 0; !takeLock(); await sleep(200)) {
      if (lastFailure() !== earlierFailure) return giveUp();
      if (waits++ === 0) console.error(`warpwatch: waiting for the build that holds ${LOCK}.`);
    }
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    console.error(
      `warpwatch: it must finish building in ${ROOT}, and cannot write there (${code}). Run "warpwatch devices" once as that folder’s owner.`,
    );
    return false;
  }
  try {
    if (IS_BUILT[part]()) return true;
    if (lastFailure() !== earlierFailure) return giveUp();
    console.error(
      'warpwatch: this is its first use, so it builds itself. That can take a few minutes.',
    );
    spawnSync(process.execPath, [join(ROOT, 'scripts', 'build-part.js'), part], {
      stdio: ['ignore', 2, 2],
    });
    if (IS_BUILT[part]()) return true;
    // Each failure has a text of its own, so that no two nodes' clocks are compared.
    await writeFile(failureFile, crypto.randomUUID()).catch(() => undefined);
    return false;
  } finally {
    rmSync(LOCK, { force: true });
  }
}

// It would fail the same way for each rank in turn. A command that starts later tries again.
function giveUp() {
  console.error(
    'warpwatch: the build that it waited for has failed, and the command that ran it printed why. Run "warpwatch devices" to try again.',
  );
  return false;
}

function takeLock() {
  mkdirSync(OUT, { recursive: true });
  try {
    writeFileSync(LOCK, `${process.pid} ${hostname()}`, { flag: 'wx' });
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
    if (lockIsAbandoned()) rmSync(LOCK, { force: true });
    return false;
  }
}

// On a shared disk its builder may be on another node, and then only its age can tell.
function lockIsAbandoned() {
  try {
    const [pid, host] = readFileSync(LOCK, 'utf8').split(' ');
    if (host === hostname()) return !process.kill(Number(pid), 0);
    return Date.now() - statSync(LOCK).mtimeMs > (host ? LONGEST_BUILD_MS : 5000);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'ESRCH';
  }
}
