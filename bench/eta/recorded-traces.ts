import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lineOf } from '../../src/core/log/schema.ts';
import { OwnCount } from '../../src/core/run/own-count.ts';
import type { Trace } from './made-up-traces.ts';

type Line = Trace & Trace['samples'][number] & { type?: string };

export const TRACES = join(import.meta.dirname, 'traces');
const HEARTBEAT_SECONDS = 0.5;

/**
 * The other methods get the whole job's count too, which is more than tqdm has of a job with a bar
 * for each epoch. They get each change as it happens, and we when the wrapper has logged it.
 */
function commandTrace(name: string, lines: Line[]): Trace {
  const own = new OwnCount();
  let [series, changes] = [own.main, [] as Trace['samples']];
  for (const fields of lines) {
    const line = lineOf({ ...fields });
    if (line.type !== 'progress') continue;
    own.take(line, (t) => t);
    if (own.main !== series) [series, changes] = [own.main, []];
    if (series && series.done !== changes.at(-1)?.done)
      changes.push({ t: series.movedAt, done: series.done });
  }
  const endedAt = lines.at(-1)?.t ?? 0;
  const samples = changes.flatMap(({ t, done }, at) => {
    const beats = Math.ceil(((changes[at + 1]?.t ?? t) - t) / HEARTBEAT_SECONDS) || 1;
    return Array.from({ length: beats }, (_, beat) => ({ t: t + beat * HEARTBEAT_SECONDS, done }));
  });
  return { name, total: series?.total ?? 0, samples, lines: lines.slice(0, -1), endedAt };
}

function recordedTrace(path: string): Trace {
  const [start, ...lines] = readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as Line);
  const { name = path, total = 0, isKernel = false } = start ?? {};
  if (lines.some(({ type }) => type === 'progress')) return commandTrace(name, lines);
  return { name, total, isKernel, samples: lines.map(({ t, done }) => ({ t, done })) };
}

/** Logs of real jobs. Change the estimator by the `tuning` ones only, or the others prove nothing. */
export function recordedTraces(half: 'tuning' | 'held-out'): Trace[] {
  const dir = join(TRACES, half);
  return readdirSync(dir).map((file) => recordedTrace(join(dir, file)));
}
