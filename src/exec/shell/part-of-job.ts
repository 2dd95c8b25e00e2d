/** Asks the shells between a process and the wrapper what else they will run. */
import { basename } from 'node:path';
import { readProcFile, readStatSync } from '../../system/proc-stat.ts';
import { WRAPPER } from '../../system/wrapper-process.ts';
import { callsIn } from './calls.ts';
import { partOf, programName, type Part } from './part-of-script.ts';
import { isShell, scriptOf } from './script-text.ts';

const MOST_ANCESTORS = 16;
const REPEATERS = ['xargs', 'parallel'];

export interface PartOfJob extends Part {
  program: string;
}

/** The process first. Empty if it has ended. A loop around `warpwatch exec` itself is none of the job's. */
function lineOf(first: number): number[] {
  const pids: number[] = [];
  for (let pid = first; pid !== WRAPPER.pid; pid = readStatSync(pid)?.parent ?? 0)
    if (pid <= 1 || pids.push(pid) > MOST_ANCESTORS) return [];
  return pids;
}

async function argumentsOf(pid: number): Promise<string[]> {
  const bytes = Buffer.from(await readProcFile(pid, 'cmdline'), 'latin1');
  return bytes.toString().split('\0').slice(0, -1);
}

/** Null if the process is the command itself, or has ended. */
export async function partOfJob(pid: number): Promise<PartOfJob | null> {
  const pids = lineOf(pid);
  if (pids.length < 2) return null;
  const all = await Promise.all(
    pids.map(async (one) => ({ pid: one, args: await argumentsOf(one) })),
  );
  // A subshell has its script's arguments, and is no program of that script's.
  const line = all.filter(({ args }, at) => args.join() !== all[at + 1]?.args.join());
  const parts: Partial<Part>[] = [];
  for (const [at, { pid: parent, args }] of line.slice(1).entries()) {
    const [[program = ''], child] = [args, line[at]?.args ?? []];
    if (REPEATERS.includes(basename(program))) parts.push({ isRepeated: true });
    if (isShell(program)) parts.push(partOf(child, await callsIn(await scriptOf(args, parent))));
  }
  return {
    program: programName(line[0]?.args ?? []),
    isRepeated: parts.some((part) => part.isRepeated),
    isFollowed: parts.some((part) => part.isFollowed),
    isRetried: parts.some((part) => part.isRetried),
  };
}
