import { mean, type Benchmark, type Row } from '../report.ts';
import { madeUpTraces, type Trace } from './made-up-traces.ts';
import { recordedTraces } from './recorded-traces.ts';
import { estimatesOf } from './replay.ts';
import { RIVALS } from './rivals.ts';
import { score, type Score } from './score.ts';

// The estimator was tuned on seeds 1 to 10.
const SEEDS = [101, 102, 103, 104, 105, 106, 107, 108];

interface Targets {
  /** The most that our error may be, over each rival's. */
  ratios?: Partial<Record<string, number>>;
  heldPercent?: number;
  /** The most that our error may be on any one trace, over tqdm's. */
  worstRatio?: number;
}

const TARGETS: Targets = {
  ratios: { tqdm: 0.7, 'elapsed ÷ fraction': 0.7 },
  heldPercent: 80,
};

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
function rowsOf(
  group: string,
  traces: Trace[],
  { ratios, heldPercent, worstRatio }: Targets = {},
): Row[] {
  if (traces.length === 0) return [];
  const kinds = new Map<string, Score[]>();
  for (const trace of traces) {
    kinds.set(trace.name, [...(kinds.get(trace.name) ?? []), score(trace, estimatesOf(trace))]);
  }
  const all = meanScore([...kinds.values()].map(meanScore));
  const [ours = 0, ...theirs] = all.errors;
  const worst = Math.max(
    ...[...kinds.values()].map(meanScore).map(({ errors: [one = 0, tqdm = 0] }) => one / tqdm),
  );
  return [
    ...[...kinds].map(([kind, scores]) => errorRow(kind, meanScore(scores))),
    errorRow('mean error; the rivals’ in the order below', all),
    ...Object.keys(RIVALS).map((rival, who) => ({
      what: `our error over that of ${rival}`,
      value: ours / (theirs[who] ?? 0),
      unit: '×',
      atMost: ratios?.[rival],
    })),
    {
      what: 'the same over tqdm’s, on the worst trace',
      value: worst,
      unit: '×',
      atMost: worstRatio,
    },
    { what: 'the range holds the truth', value: all.held * 100, unit: '%', atLeast: heldPercent },
  ].map((row) => ({ ...row, what: `${group}: ${row.what}` }));
}

export const eta: Benchmark = {
  measure: () =>
    Promise.resolve([
      ...rowsOf('Held out', recordedTraces('held-out'), { ...TARGETS, worstRatio: 1.25 }),
      ...rowsOf('Tuning', recordedTraces('tuning')),
      ...rowsOf('Made up', SEEDS.flatMap(madeUpTraces), TARGETS),
    ]),
};
