/** Finds and signals a process and all its descendants. Linux only; elsewhere a tree is empty. */
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupsByKey } from '../core/group-by.ts';
import { plainText } from '../core/log/text.ts';
import { readProcFile, readProcFileSync, readStatSync, type ProcessStat } from './proc-stat.ts';

/** `exec` adds its own mark to this variable, so that a process whose parent has gone is still known. */
export const TREE_VARIABLE = 'WARPWATCH_TREE';
/** How long a stalled job has to stop by itself, before it is killed. */
export const STOP_GRACE_MS = 10_000;
/** Reading the environment of a process that is stuck in a driver can hang. */
const READ_WAIT_MS = 2000;

export type Process = Pick<ProcessStat, 'pid' | 'birth'>;

export const markOf = ({ pid, birth }: Process): string => `[${pid}.${birth}]`;

function statIfAlive(pid: number): ProcessStat | null {
  const stat = readStatSync(pid);
  // A zombie holds nothing, unless only its main thread has ended.
  return stat?.isZombie && stat.threads <= 1 ? null : stat;
}

/** The witness (native/parent/witness.hpp) cleans up after a killed `exec`. */
export const WITNESS_NAME = 'signal-witness';

export const isWitness = ({ pid }: Process): boolean =>
  readProcFileSync(pid, 'comm').trim() === WITNESS_NAME;

export const isAlive = ({ pid, birth }: Process): boolean => statIfAlive(pid)?.birth === birth;

function listPids(): number[] {
  try {
    return readdirSync('/proc').map(Number).filter(Boolean);
  } catch {
    return [];
  }
}

const allProcesses = (): ProcessStat[] => listPids().flatMap((pid) => statIfAlive(pid) ?? []);

/** The roots among `all`, and then their descendants. */
export function walk(all: ProcessStat[], isRoot: (one: ProcessStat) => boolean): ProcessStat[] {
  const found = new Set(all.filter(isRoot));
  const children = groupsByKey(all, ({ parent }) => parent);
  for (const { pid } of found) for (const one of children.get(pid) ?? []) found.add(one);
  return [...found];
}

/** The live `roots` and their descendants, without this process. */
export function withDescendants(roots: Process[]): ProcessStat[] {
  const marks = new Set(roots.map(markOf));
  const found = walk(allProcesses(), (one) => marks.has(markOf(one)));
  return found.filter(({ pid }) => pid !== process.pid);
}

/** `root`, its descendants, and the orphans that have its mark in their environment. */
export async function treeOf(root: Process): Promise<ProcessStat[]> {
  const marked: Process[] = [];
  const findMarked = async (): Promise<void> => {
    for (const one of allProcesses().filter(({ birth }) => Number(birth) >= Number(root.birth))) {
      const environment = await readProcFile(one.pid, 'environ');
      if (environment.includes(markOf(root))) marked.push(one);
    }
  };
  await Promise.race([findMarked(), sleep(READ_WAIT_MS, null, { ref: false })]);
  return withDescendants([root, ...marked]);
}

/** Returns whether the signal was sent. The process may have ended, or belong to another user. */
export function signal({ pid }: Pick<Process, 'pid'>, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/**
 * Sends SIGSTOP to a tree and to the children that it forks meanwhile, so that none slips away when
 * its parent is killed. A witness is left out, since it must outlive the kill.
 */
export function freeze(tree: ProcessStat[]): ProcessStat[] {
  const frozen = new Map<number, ProcessStat>();
  const isFresh = (one: Process): boolean => !frozen.has(one.pid) && !isWitness(one);
  for (let fresh = tree.filter(isFresh), rounds = 0; fresh.length > 0 && rounds < 100; rounds++) {
    for (const one of fresh) {
      frozen.set(one.pid, one);
      signal(one, 'SIGSTOP');
    }
    fresh = withDescendants([...frozen.values()]).filter(isFresh);
  }
  return [...frozen.values()];
}

/** True if the process ignores SIGINT, as a shell's background jobs do. */
export const ignoresInterrupt = ({ pid }: Pick<Process, 'pid'>): boolean =>
  /^SigIgn:\s*\w*[2367abef]$/m.test(readProcFileSync(pid, 'status'));

/** "python (812), python (813) and 3 more" */
export function describeProcesses(all: Process[]): string {
  const named = all
    .slice(0, 5)
    .map(({ pid }) => `${plainText(readProcFileSync(pid, 'comm').trim(), 40)} (${pid})`);
  return (
    named.join(', ') + (all.length > named.length ? ` and ${all.length - named.length} more` : '')
  );
}
