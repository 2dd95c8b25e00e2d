/** What `exec` costs a job, beside what two profilers cost it. ONLY=name,name picks the work. */
import { join } from 'node:path';
import { GPU_PYTHON, pythonTool } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';
import type { Snapshot } from '../src/core/snapshot/snapshot.ts';
import { checkProgram, cliJson, freshDir, WARPWATCH } from './harness.ts';
import { mean, type Benchmark, type Row } from './report.ts';
import { formatRatio, medianMs, Players, ratioOf, type Ratio } from './turns.ts';

const exec = (job: string[], ...flags: string[]): string[] => [
  ...[...WARPWATCH, 'exec', '--quiet', ...flags, '--', ...job],
];

const WAYS = {
  plain: (job: string[]) => job,
  exec,
  'exec --blocks': (job: string[]) => exec(job, '--blocks'),
  'exec --kernel saxpy': (job: string[]) => exec(job, '--kernel', 'saxpy'),
  'py-spy record': (job: string[]) => [
    ...[pythonTool('py-spy'), 'record', '-o', join(freshDir(), 'flames.svg'), '--', ...job],
  ],
  'torch.profiler': (job: string[]) => [...job, 'profiled'],
};
type Way = keyof typeof WAYS;

/** The other ways cost far more, so one copy of each takes this many turns. */
const OTHERS_TURNS = 5;

type Work = [name: string, what: string, target?: number];

interface Match {
  job: string[];
  /**
   * One process is a few percent faster than the next for its whole life, so short work needs many.
   * Each heat starts this many plain copies and as many watched ones.
   */
  copies: number;
  heats: number;
  turns: number;
  others: Way[];
  works: Work[];
}

const IN_PYTORCH = {
  job: [GPU_PYTHON, join(ROOT, 'bench', 'python', 'unaware_torch.py')],
  others: ['exec --blocks', 'py-spy record', 'torch.profiler'] as Way[],
};
const IN_CUDA = { job: [checkProgram('unaware_kernels')], others: ['exec --blocks'] as Way[] };

const MATCHES: Match[] = [
  {
    ...{ ...IN_PYTORCH, copies: 16, heats: 3, turns: 8 },
    works: [
      ['perceptron', 'training a tiny perceptron', 1.01],
      ['tiny', '2,000 tiny launches', 1.03],
    ],
  },
  {
    ...{ ...IN_PYTORCH, copies: 2, heats: 1, turns: 12 },
    works: [
      ['transformer', 'training a transformer, width 768', 1.01],
      ['wide-transformer', 'training a transformer, width 2,048', 1.01],
      ['cublas', 'cuBLAS fp32 matmul', 1.01],
    ],
  },
  {
    ...{ ...IN_CUDA, copies: 12, heats: 5, turns: 6 },
    works: [
      ['dependent', '4,000 dependent launches', 1.03],
      ['graphs', '2,000 replays of a small graph', 1.03],
    ],
  },
  {
    ...{ ...IN_CUDA, copies: 2, heats: 1, turns: 6 },
    others: ['exec --blocks', 'exec --kernel saxpy'],
    works: [
      ['matmul', 'tiled matmul', 1.01],
      ['persistent', 'a persistent kernel', 1.01],
      ['saxpy', '20 × SAXPY of 2^20 blocks'],
    ],
  },
];

/** Each copy's time over that of its heat's plain copies. The error is how far the copies lie apart. */
function ratioOfCopies(copies: Ratio[], plains: Ratio[]): Ratio {
  const meanOf = (ratios: Ratio[]): number => mean(ratios.map(({ value }) => value));
  const varianceOf = (ratios: Ratio[]): number =>
    Math.max(
      mean(ratios.map(({ value }) => (value - meanOf(ratios)) ** 2)) / (ratios.length - 1) || 0,
      mean(ratios.map(({ error }) => error ** 2)) / ratios.length,
    );
  return {
    value: meanOf(copies) / meanOf(plains),
    error: Math.sqrt(varianceOf(copies) + varianceOf(plains)),
  };
}

/** A program that we never got into costs nothing. */
async function checkWatched(dir: string, isPython: boolean): Promise<void> {
  const runs = await cliJson<Snapshot>('list', '--dir', dir);
  const { activity } = runs.find((run) => run.activity) ?? {};
  const hasLines = !isPython || activity?.idle?.rows.some(({ line }) => line);
  if (!activity?.launched || !activity.complete || !hasLines)
    throw new Error(`exec did not see it all, so its cost was not measured. ${activity?.summary}`);
}

/** For one work: each way's copies, as ratios to the plain ones, and the plain ones' seconds. */
interface Results {
  ratios: Partial<Record<Way, Ratio[]>>;
  seconds: number[];
}

async function playHeat(match: Match, others: Way[], results: Map<string, Results>): Promise<void> {
  const { job, copies, turns, works } = match;
  const namesOf = (way: Way): string[] =>
    Array.from({ length: others.includes(way) ? 1 : copies }, (_, copy) => `${way} ${copy}`);
  // Plain and watched copies alternate, so that each kind follows the other equally often.
  const close = namesOf('plain').flatMap((name, copy) => [name, `exec ${copy}`]);
  const commands = [...close, ...others.flatMap(namesOf)].map(
    (name) => [name, WAYS[name.replace(/ \d+$/, '') as Way](job)] as const,
  );
  const players = new Players(Object.fromEntries(commands));
  for (const [work] of works) {
    const { ratios, seconds } = results.get(work) ?? { ratios: {}, seconds: [] };
    results.set(work, { ratios, seconds });
    const take = async (ways: Way[], names: string[], count: number): Promise<void> => {
      const times = await players.takeTurns(count, work, names);
      const plains = namesOf('plain').flatMap((name) => (times[name] ? [times[name]] : []));
      const plain = (plains[0] ?? []).map((_, turn) => mean(plains.map((one) => one[turn] ?? NaN)));
      seconds.push(...plain);
      for (const way of ways)
        (ratios[way] ??= []).push(...namesOf(way).map((one) => ratioOf(times[one] ?? [], plain)));
    };
    await take(['plain', 'exec'], close, turns);
    if (others.length > 0)
      await take(
        others,
        [...namesOf('plain').slice(0, 4), ...others.flatMap(namesOf)],
        OTHERS_TURNS,
      );
  }
  await players.end();
  await Promise.all(
    namesOf('exec').map((name) => checkWatched(players.dirOf(name), job === IN_PYTORCH.job)),
  );
}

async function* play(match: Match): AsyncIterable<Row> {
  const results = new Map<string, Results>();
  for (let heat = 0; heat < match.heats; heat++)
    await playHeat(match, heat === 0 ? match.others : [], results);
  for (const [work, what, target] of match.works) {
    const { ratios = {}, seconds = [] }: Partial<Results> = results.get(work) ?? {};
    const plains = ratios.plain ?? [];
    const row = (way: string, ratio: Ratio, atMost?: number): Row => ({
      ...{ what: `${way}: ${what}`, value: ratio.value, unit: '×', atMost },
      beside: `${formatRatio(ratio)}; ${medianMs(seconds)} plain`,
    });
    const half = (rest: number): Ratio[] => plains.filter((_, copy) => copy % 2 === rest);
    yield row('half of the plain copies, over the rest', ratioOfCopies(half(0), half(1)));
    yield row('exec', ratioOfCopies(ratios.exec ?? [], plains), target);
    for (const way of match.others) yield row(way, ratioOfCopies(ratios[way] ?? [], plains));
  }
}

export const execCost: Benchmark = {
  needsGpu: true,
  async *measure() {
    const only = process.env.ONLY?.split(',');
    for (const match of MATCHES) {
      const works = match.works.filter(([name]) => only?.includes(name) ?? true);
      if (works.length > 0) yield* play({ ...match, works });
    }
  },
};
