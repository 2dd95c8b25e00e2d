/** Where a run's files are. The SDKs follow the same rules. */
import { homedir, userInfo } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { UserError } from './user-error.ts';

export const LOG_SUFFIX = '.jsonl';
export const CANCEL_SUFFIX = '.cancel';
/**
 * What a cancel file may hold. `force` tells the process's parent that the kill was meant, and no
 * crash. `stalled` tells a rank's wrapper that its job is certain never to go on.
 */
export const CANCEL_MARKS = { plain: '', force: 'force\n', stalled: 'stalled\n' };
export const TERM_SUFFIX = '.term';

export const LAST_OUTPUT_BYTES = 16 << 10;

export function resolveRunDir(dir?: string): string {
  return resolve(dir || process.env.WARPWATCH_DIR || defaultRunDir());
}

const defaultRunDir = (): string => join(stateDir(), 'warpwatch', 'runs');

export function isDefaultRunDir(dir: string): boolean {
  try {
    return dir === defaultRunDir();
  } catch {
    return false;
  }
}

/** `remedy` is the advice for a user who has no home folder. */
function homeDir(remedy = 'Set WARPWATCH_DIR to a folder for the run logs.'): string {
  try {
    const home = homedir() || userInfo().homedir;
    if (home) return home;
  } catch {
    // In a container, the user often has no entry in /etc/passwd.
  }
  throw new UserError(`This user has no home folder, and HOME is not set. ${remedy}`);
}

function stateDir(): string {
  const { LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (process.platform === 'win32') return LOCALAPPDATA ?? join(homeDir(), 'AppData', 'Local');
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  return join(homeDir(), '.local', 'state');
}

/** The folder for what can be fetched or built again. */
export function cacheDir(): string {
  const { XDG_CACHE_HOME } = process.env;
  if (process.platform === 'win32') return join(stateDir(), 'warpwatch', 'cache');
  if (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, 'warpwatch');
  return join(homeDir('Set XDG_CACHE_HOME to a folder for its cache.'), '.cache', 'warpwatch');
}

export interface RunFiles {
  log: string;
  cancel: string;
  picture: string;
  /** A command's output, or the end of it. */
  output: string;
  /** A named pipe into the terminal of a live command that the window started. */
  keys: string;
  /** On Windows, a file that the writer holds open while it lives. */
  signOfLife: string;
  /** Of a Python run: empty, until its process gets a SIGTERM. */
  term: string;
  /** A request from `why`, the same while it is being answered, and the answer. */
  ask: string;
  asked: string;
  why: string;
}

/** `sideStem` is what the other files are called, where that is not the id. */
export function runFiles(dir: string, id: string, sideStem = id): RunFiles {
  const stem = join(dir, sideStem);
  return {
    log: join(dir, id + LOG_SUFFIX),
    cancel: stem + CANCEL_SUFFIX,
    picture: `${stem}.png`,
    output: `${stem}.out`,
    keys: `${stem}.keys`,
    signOfLife: `${stem}.alive`,
    term: stem + TERM_SUFFIX,
    ask: `${stem}.ask`,
    asked: `${stem}.asked`,
    why: `${stem}.why`,
  };
}

/** Expands ~ in a path that no shell has seen. */
export const expandHome = (path: string): string =>
  path.replace(/^~(?=$|[/\\])/, () => homeDir('Give the whole path, without ~.'));
