import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Trace } from './made-up-traces.ts';

type Line = Trace & Trace['samples'][number];

function recordedTrace(path: string): Trace {
  const [start, ...lines] = readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as Line);
  const samples = lines.map(({ t, done }) => ({ t, done }));
  return { name: start?.name ?? path, total: start?.total ?? 0, samples };
}

/** Logs of real jobs. Change the estimator by the `tuning` ones only, or the others prove nothing. */
export function recordedTraces(half: 'tuning' | 'held-out'): Trace[] {
  const dir = join(import.meta.dirname, 'traces', half);
  return readdirSync(dir).map((file) => recordedTrace(join(dir, file)));
}
