import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { LOOK_SCRIPT } from './look-script.ts';

export const MAX_WHY_BYTES = 16 << 20;

/** All that a request can say. */
export const requestText = (isThorough: boolean): string => (isThorough ? 'thorough\n' : '');

/** Runs protocol/look.sh, for a request that has been taken up. `known` are lines to put first. */
export async function look(stem: string, pids: number[], known: string[] = []): Promise<void> {
  const words = ['-c', LOOK_SCRIPT, 'warpwatch-look', stem, pids.join(' '), known.join('\n')];
  // Apart from our group, so that Ctrl+C does not cut a debugger short.
  await once(spawn('/bin/sh', words, { detached: true, stdio: 'ignore' }), 'exit');
}
