/** The logs in a folder on another machine. */
import { CANCEL_SUFFIX, LOG_SUFFIX } from '../../../system/run-files.ts';
import { quoted, type RemoteShell } from './shell.ts';

const RECENT_DAYS = 14;

export type Listing =
  | { problem: string }
  | { problem?: undefined; stems: string[]; today: Set<string>; cancelled: Set<string> };

/** Sets `dir` in the shell, by the same rule as a job there would. */
export function chooseFolder(dir: string): string {
  if (dir === '')
    return 'dir=${WARPWATCH_DIR:-${XDG_STATE_HOME:-$HOME/.local/state}/warpwatch/runs}';
  const [, underHome] = /^~(?:\/(.*))?$/.exec(dir) ?? [];
  const path =
    dir === '~' || underHome !== undefined ? `"$HOME"/${quoted(underHome ?? '')}` : quoted(dir);
  return `dir=${path}; case $dir in /*) ;; *) dir=$PWD/$dir ;; esac`;
}

/** Enters the folder. The answer changes whenever its names do. BusyBox may lack `ls -f` and `cksum`. */
export async function fingerprint(shell: RemoteShell): Promise<string> {
  const script =
    'if cd "$dir" && [ -r . ]; then { ls -f || ls -a; } | { cksum || md5sum || cat; }; elif [ -e "$dir" ]; then echo closed; else echo missing; fi';
  return (await shell.run(script)).toString().trim();
}

export async function list(shell: RemoteShell, print: string, namedDir: string): Promise<Listing> {
  const nothing = { stems: [], today: new Set<string>(), cancelled: new Set<string>() };
  if (print === 'closed')
    return { problem: 'Its folder of logs cannot be read. Check its permissions.' };
  // Until the first run there is no folder, and that is no problem.
  if (print === 'missing')
    return namedDir ? { problem: `It has no folder ${namedDir}. Check the path.` } : nothing;

  const find = (suffix: string, days: number, tag: string): string =>
    `find . ! -name . -prune -type f -name '*${suffix}' -mtime -${days} -exec printf '${tag}%s\\0' {} +`;
  const answer = await shell.run(
    [
      find(LOG_SUFFIX, 1, 't'),
      find(LOG_SUFFIX, RECENT_DAYS, 'r'),
      find(CANCEL_SUFFIX, RECENT_DAYS, 'c'),
    ].join('\n'),
  );
  // A name that is not UTF-8 could not be sent back.
  const entries = answer
    .toString()
    .split('\0')
    .filter((entry) => !entry.includes('\ufffd'));
  const stems = (tag: string, suffix: string): string[] =>
    entries
      .filter((entry) => entry.startsWith(`${tag}./`))
      .map((entry) => entry.slice(3, -suffix.length));
  return {
    stems: stems('r', LOG_SUFFIX),
    today: new Set(stems('t', LOG_SUFFIX)),
    cancelled: new Set(stems('c', CANCEL_SUFFIX)),
  };
}
