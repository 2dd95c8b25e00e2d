import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { logPaths } from './logs.ts';
import { cli, until } from './processes.ts';
import { ROOT } from './scratch.ts';

/** "file:line" of the line in tests/ that has the comment "stuck: <mark>". */
export function markedLine(path, mark) {
  const lines = readFileSync(join(ROOT, 'tests', path), 'utf8').split('\n');
  const number = lines.findIndex((line) => line.endsWith(`stuck: ${mark}`)) + 1;
  if (number === 0) throw new Error(`${path} has no mark ${mark}`);
  return `${basename(path)}:${number}`;
}

export const idOf = async ({ dir }) => basename(await until(() => logPaths(dir)[0]), '.jsonl');

export async function untilStalled(job) {
  const id = await idOf(job);
  const { code, stderr } = await cli(['wait', id, '--stall'], { dir: job.dir });
  if (code !== 3) throw new Error(`It never stalled: ${stderr} ${job.stderr}`);
  return id;
}

export async function whyOf(job, id, ...flags) {
  const asked = await cli(['why', id, '--json', ...flags], { dir: job.dir });
  if (asked.code !== 0) throw new Error(asked.stderr);
  return asked.json()[0];
}
