import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '../../src/core/snapshot/snapshot.ts';
import { cliJson, freshDir, parseLines } from '../harness.ts';
import { mean, type Benchmark, type Row } from '../report.ts';
import { madeUpTraces, type Trace } from './made-up-traces.ts';
import { RIVALS } from './rivals.ts';
import { score, type Score } from './score.ts';

const RECORDED = join(import.meta.dirname, 'traces');
// The estimator was tuned on seeds 1 to 10.
const SEEDS = [101, 102, 103, 104, 105, 106, 107, 108];

function recordedTrace(file: string): Trace {
  type Line = Trace & Trace['samples'][number];
  const [start, ...lines] = parseLines<Line>(readFileSync(join(RECORDED, file), 'utf8'));
  const samples = lines.filter((line) => 'done' in line).map(({ t, done }) => ({ t, done }));
  return { name: `${start?.name}, recorded`, total: start?.total ?? 0, samples };
}

async function replayed(trace: Trace): Promise<Score> {
  const path = join(freshDir(), 'trace.jsonl');
  const lines = [
    { type: 'start', format: 1, name: trace.name, total: trace.total },
    ...trace.samples,
  ];
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return score(trace, await cliJson<Snapshot>('replay', path));
}

const meanScore = (scores: Score[]): Score => ({
  errors: (scores[0]?.errors ?? []).map((_, who) =>
    mean(scores.map(({ errors }) => errors[who] ?? 0)),
  ),
  held: mean(scores.map(({ held }) => held)),
  width: mean(scores.map(({ width }) => width)),
});

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

function errorRow(what: string, { errors: [ours = 0, ...theirs], held, width }: Score): Row {
  const beside = `${theirs.map(percent).join(' / ')}; held ${percent(held)}, width ${percent(width)}`;
  return { what, value: ours * 100, unit: '%', beside };
}

/** Every kind of trace weighs the same. */
export const eta: Benchmark = {
  async measure() {
    const kinds = new Map<string, Score[]>();
    for (const trace of [
      ...readdirSync(RECORDED).map(recordedTrace),
      ...SEEDS.flatMap(madeUpTraces),
    ]) {
      kinds.set(trace.name, [...(kinds.get(trace.name) ?? []), await replayed(trace)]);
    }
    const all = meanScore([...kinds.values()].map(meanScore));
    const [ours = 0, ...theirs] = all.errors;
    return [
      ...[...kinds].map(([kind, scores]) => errorRow(kind, meanScore(scores))),
      errorRow('Mean error; beside it the rivals’, in the order below', all),
      ...Object.keys(RIVALS).map((rival, who) => ({
        what: `Our error over that of ${rival}`,
        value: ours / (theirs[who] ?? 0),
        unit: '×',
        atMost: rival.startsWith('tqdm') ? 0.4 : 1,
      })),
      { what: 'The range holds the truth', value: all.held * 100, unit: '%', atLeast: 80 },
    ];
  },
};
