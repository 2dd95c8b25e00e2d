import { ownIdentity } from '../../src/system/writer-process.ts';
import { freshDir } from './logs.ts';
import { startCli } from './processes.ts';

export const PLACE_KINDS = ['its own folder', 'another folder', 'a host'];

/** A folder of logs, and commands that watch it in one of those ways. A host is reached by `sh`. */
export function placeOf(kind) {
  const dir = freshDir();
  const [flags, at] = {
    'its own folder': [['--dir', dir], ''],
    'another folder': [['--also', dir], `@${dir}`],
    'a host': [['--host', 'far', '--via', 'sh', '--host-dir', dir], '@far'],
  }[kind];
  const cache = freshDir();
  const options = { dir: freshDir(), env: { XDG_CACHE_HOME: cache } };
  const start = (...args) => startCli([...args, ...flags], options);
  return { dir, at, cache, start, run: (...args) => start(...args).ended };
}

/** A start line's fields for a writer that was on this machine, and has gone. */
export const deadWriter = () => ({ ...ownIdentity(), pidBirth: '1' });
