/** Where a run's files are. The SDKs follow the same rules. */
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

export const LOG_SUFFIX = '.jsonl';
export const CANCEL_SUFFIX = '.cancel';

export function resolveRunDir(dir?: string): string {
  return resolve(dir || process.env.WARPWATCH_DIR || defaultRunDir());
}

export const defaultRunDir = (): string => join(stateDir(), 'warpwatch', 'runs');

function stateDir(): string {
  const { LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (process.platform === 'win32') return LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local');
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  return join(homedir(), '.local', 'state');
}

/** For what can be fetched or built again. */
export function cacheDir(): string {
  const { XDG_CACHE_HOME } = process.env;
  if (process.platform === 'win32') return join(stateDir(), 'warpwatch', 'cache');
  const isSet = XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME);
  return join(isSet ? XDG_CACHE_HOME : join(homedir(), '.cache'), 'warpwatch');
}

export interface RunFiles {
  log: string;
  cancel: string;
  picture: string;
  /** Of a command that was started from the window. */
  output: string;
  /** On Windows only. */
  signOfLife: string;
}

export function runFiles(dir: string, id: string): RunFiles {
  const stem = join(dir, id);
  return {
    log: stem + LOG_SUFFIX,
    cancel: stem + CANCEL_SUFFIX,
    picture: `${stem}.png`,
    output: `${stem}.out`,
    signOfLife: `${stem}.alive`,
  };
}

/** For a path that was typed where no shell reads it. */
export const expandHome = (path: string): string => path.replace(/^~(?=$|[/\\])/, homedir);
