import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { freshDir, linesOf, logPaths, snapshotOf } from './logs.ts';
import { checkProgram, startCli } from './processes.ts';
import { ROOT } from './scratch.ts';

export const startExec = (args, options) => startCli(['exec', ...args], options);
export const exec = (args, options) => startExec(args, options).ended;

/** A toolkit whose Sanitizer API is the scripted driver's. */
export function scriptedToolkit() {
  const root = freshDir();
  mkdirSync(join(root, 'compute-sanitizer'));
  const driver = join(ROOT, 'out', 'checks', 'scripted-driver', 'libcuda.so.1');
  symlinkSync(driver, join(root, 'compute-sanitizer', 'libsanitizer-public.so'));
  return { CUDA_HOME: root };
}

export const scripted = (name) => [checkProgram('driver_scenarios'), name];

export const commandOf = (program) => program.runs().find((run) => run.activity);

/** In the order of their grids' sizes, each with its counts. */
export const kernelsOf = (program) =>
  logPaths(program.dir)
    .map(linesOf)
    .filter(([start]) => start?.unit === 'blocks')
    .map((lines) => ({
      ...snapshotOf(lines),
      counts: lines.filter(({ type }) => !type).map(({ done }) => done),
    }))
    .sort((a, b) => a.total - b.total);

/** The command's run as it was after each line of its log. */
export const snapshotsOf = (job) =>
  logPaths(job.dir)
    .map(linesOf)
    .find((lines) => lines.some(({ type }) => type === 'activity'))
    .map((_, at, all) => snapshotOf(all.slice(0, at + 1)));

export const isRising = (counts) => counts.every((count, i) => count >= (counts[i - 1] ?? 0));
