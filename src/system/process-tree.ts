/** A process with all that it has started. Linux only; elsewhere a tree is empty. */
import { readdirSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { plainText } from '../core/log/text.ts';
import { statFields } from './writer-process.ts';

/** `exec` adds its own mark to this variable, so that a process whose parent has gone is still known. */
export const TREE_VARIABLE = 'WARPWATCH_TREE';
/** The wrapper's helper, which tidies up after it. */
export const SENTINEL_NAME = 'warpwatch-sentinel';
/** How long a stalled job has to stop by itself, before it is killed. */
export const STOP_GRACE_MS = 10_000;
/** Reading the environment of a process that is stuck in a driver can hang. */
const READ_WAIT_MS = 2000;

export interface Process {
  pid: number;
  /** Tells it from a later one with the same PID. */
  birth: string;
}

export interface Member extends Process {
  parent: number;
}

export const markOf = ({ pid, birth }: Process): string => `[${pid}.${birth}]`;

function memberOf(pid: number): Member | null {
  try {
    const fields = statFields(pid);
    // A zombie holds nothing, unless only its first thread has ended.
    const hasEnded = /[ZX]/.test(fields[0] ?? '') && Number(fields[17]) <= 1;
    return hasEnded ? null : { pid, birth: fields[19] ?? '', parent: Number(fields[1]) };
  } catch {
    return null;
  }
}

export const isAlive = ({ pid, birth }: Process): boolean => memberOf(pid)?.birth === birth;

function allProcesses(): Member[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc').flatMap(
    (name) => (/^\d+$/.test(name) && memberOf(Number(name))) || [],
  );
}

function textOf(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** Those of `roots` that live, and their descendants. It never includes this process. */
export function withDescendants(roots: Process[]): Member[] {
  const all = allProcesses();
  const marks = new Set(roots.map(markOf));
  const found = new Set(all.filter((one) => marks.has(markOf(one))));
  for (const { pid } of found) for (const one of all) if (one.parent === pid) found.add(one);
  const isSentinel = (pid: number): boolean =>
    textOf(pid, 'comm') === 'sh\n' && textOf(pid, 'cmdline').includes(`\0${SENTINEL_NAME}\0`);
  return [...found].filter(({ pid }) => pid !== process.pid && !isSentinel(pid));
}

/** `root`, its descendants, and whatever else carries its mark. */
export async function treeOf(root: Process): Promise<Member[]> {
  const marked: Process[] = [];
  const look = async (): Promise<void> => {
    for (const one of allProcesses().filter(({ birth }) => Number(birth) >= Number(root.birth))) {
      const environment = await readFile(`/proc/${one.pid}/environ`, 'latin1').catch(() => '');
      if (environment.includes(markOf(root))) marked.push(one);
    }
  };
  await Promise.race([look(), sleep(READ_WAIT_MS, null, { ref: false })]);
  return withDescendants([root, ...marked]);
}

/** Whether it was sent. The process may have ended, or belong to another user. */
export function signal({ pid }: Pick<Process, 'pid'>, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Stops them, and those that they start meanwhile, so that none slips away when its parent is killed. */
export function freeze(tree: Member[]): Member[] {
  const frozen = new Map<number, Member>();
  for (let fresh = tree, rounds = 0; fresh.length > 0 && rounds < 100; rounds++) {
    for (const one of fresh) {
      frozen.set(one.pid, one);
      signal(one, 'SIGSTOP');
    }
    fresh = withDescendants([...frozen.values()]).filter(({ pid }) => !frozen.has(pid));
  }
  return [...frozen.values()];
}

/** As a script's background jobs do. */
export const ignoresInterrupt = ({ pid }: Process): boolean =>
  /^SigIgn:\s*\w*[2367abef]$/m.test(textOf(pid, 'status'));

/** "python (812), python (813) and 3 more" */
export function describeProcesses(all: Process[]): string {
  const named = all
    .slice(0, 5)
    .map(({ pid }) => `${plainText(textOf(pid, 'comm').trim(), 40)} (${pid})`);
  return (
    named.join(', ') + (all.length > named.length ? ` and ${all.length - named.length} more` : '')
  );
}
