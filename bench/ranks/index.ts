/** Scores the answers on jobs of several ranks. ONLY=name,name picks jobs, and AT_ONCE sets how many run together. */
import { cpSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../scripts/lib/shell.js';
import { digits, formatRange, type Benchmark, type Row } from '../report.ts';
import { RANK_JOBS } from './jobs.ts';
import { RankTrial } from './trial.ts';

/** Each job leaves its logs and output here. */
const KEPT = join(ROOT, 'out', 'rank-trials');
/** A rank that waits keeps two cores busy. */
const CORES_A_JOB = 2;

function report({ job, dir, faults, said, stallSeconds }: RankTrial): void {
  const when = stallSeconds === null ? '' : `stalled after ${digits(stallSeconds)} s. `;
  console.log(
    `    ${faults.length > 0 ? 'WRONG' : 'right'}  ${job.name}: ${when}${said || 'no alarm'}`,
  );
  if (faults.length > 0) console.log(`           ${faults.join('; ')}`);
  rmSync(join(KEPT, job.name), { recursive: true, force: true });
  cpSync(dir, join(KEPT, job.name), { recursive: true });
}

function scoreRow(what: string, trials: RankTrial[]): Row {
  const wrong = trials.filter(({ faults }) => faults.length > 0).map(({ job }) => job.name);
  const all = trials.length;
  return {
    what,
    value: all - wrong.length,
    unit: `of ${all}`,
    atLeast: all,
    beside: wrong.join(', '),
  };
}

const worstRow = (what: string, seconds: number[], atMost: number): Row[] =>
  seconds.length === 0
    ? []
    : [{ what, value: Math.max(...seconds), unit: 's', atMost, beside: formatRange(seconds) }];

export const ranks: Benchmark = {
  needsGpu: true,
  async measure() {
    const only = process.env.ONLY?.split(',');
    const jobs = RANK_JOBS.filter(({ name }) => only?.includes(name) ?? true);
    const trials = jobs.map((job) => new RankTrial(job));
    const lanes = Number(process.env.AT_ONCE) || Math.ceil(availableParallelism() / CORES_A_JOB);
    const queue = trials.values();
    await Promise.all(
      Array.from({ length: lanes }, async () => {
        for (const trial of queue) await trial.run().then(() => report(trial));
      }),
    );
    const hangs = trials.filter(({ job }) => job.cause);
    const mismatches = hangs.filter(({ job }) => job.cause === 'mismatch');
    return [
      scoreRow('hangs with the right rank and cause', hangs),
      scoreRow(
        'healthy jobs left alone, with the same results',
        trials.filter(({ job }) => !job.cause),
      ),
      ...worstRow(
        'a mismatch to its stall, at worst',
        mismatches.map(({ stallSeconds }) => stallSeconds ?? Infinity),
        15,
      ),
      ...worstRow(
        'one why, at worst',
        hangs.flatMap(({ whySeconds }) => whySeconds ?? []),
        2,
      ),
    ];
  },
};
