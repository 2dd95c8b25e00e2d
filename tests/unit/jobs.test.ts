import { describe, expect, test } from 'vitest';
import { rankOf } from '../../src/core/jobs/job.ts';
import { parseSlurmAnswer } from '../../src/core/jobs/slurm.ts';
import { Folding } from '../../src/core/snapshot/folding.ts';
import { remarksOn } from '../../src/core/words/remarks.ts';
import { end, snapshotOf, start, steady, withRanksFolded } from '../support/logs.ts';

const BEGAN = Date.parse('2026-01-01T00:00:00Z');
const slurm = (rank, count = 3) => ({
  SLURM_JOB_ID: '7',
  SLURM_STEP_ID: '0',
  SLURM_PROCID: `${rank}`,
  SLURM_STEP_NUM_TASKS: `${count}`,
});

function run(id, env, { rate = 10, after = 0, more = [], seen = {} } = {}) {
  const startedAt = new Date(BEGAN + after * 1000).toISOString();
  const lines = [
    start({ total: 1000, env, startedAt, host: `node-${id}` }),
    ...steady(0, 10, rate),
    ...more,
  ];
  return { ...snapshotOf(lines, seen), id };
}
const rowsOf = (runs) => withRanksFolded(runs).filter(({ foldedInto }) => !foldedInto);

describe('ranks', () => {
  test.each([
    [{ ...slurm(0, 2), RANK: '5', WORLD_SIZE: '16' }, [5, 16]],
    [{ ...slurm(0, 2), OMPI_COMM_WORLD_RANK: '3', OMPI_COMM_WORLD_SIZE: '8' }, [3, 8]],
    [{ PMI_RANK: '1', PMI_SIZE: '2' }, [1, 2]],
    [slurm(2), [2, 3]],
    [{ SLURM_JOB_ID: '7', SLURM_PROCID: '0' }, null], // the batch script itself
    [{ RANK: 'captain', WORLD_SIZE: '4' }, null],
    [{ RANK: '4', WORLD_SIZE: '4' }, null],
  ])('%o is rank %o', (env, expected) => {
    const rank = rankOf(env, 'host');
    expect(rank && [rank.index, rank.count]).toEqual(expected);
  });

  test('fold into a row with the sum of the counts, and the slowest one’s name and ETA', () => {
    const ranks = [
      run('a', slurm(0)),
      run('b', slurm(1), { rate: 5 }),
      run('c', slurm(2), { more: [end(10, 1000)] }),
    ];
    const [row, ...others] = rowsOf(ranks);
    expect(others).toEqual([]);
    expect(row).toMatchObject({
      id: 'job-a',
      state: 'running',
      done: 1150,
      total: 3000,
      percent: 38,
      host: null,
    });
    expect(row.etaSeconds).toBe(ranks[1].etaSeconds);
    expect(row.etaSeconds).toBeGreaterThan(ranks[0].etaSeconds);
    expect(remarksOn(row)).toEqual(['3 ranks; rank 1 on node-b is slowest', 'job 7']);
  });

  test('one that is lost is named, and withdraws the ETA', () => {
    const [row] = rowsOf([run('a', slurm(0)), run('b', slurm(1), { seen: { lost: true } })]);
    expect(row).toMatchObject({
      state: 'running',
      etaSeconds: null,
      ranks: { straggler: { rank: 1, state: 'lost' } },
    });
    expect(row.notes[0]).toContain('2 of its 3');
  });

  test('epochs, other jobs and tomorrow’s torchrun are rows of their own', () => {
    const torch = (rank) => ({ RANK: `${rank}`, WORLD_SIZE: '2', MASTER_ADDR: 'head' });
    const runs = [
      ...[
        run('a', slurm(0)),
        run('b', slurm(0), { after: 1 }),
        run('c', slurm(1), { after: 2 }),
        run('d', slurm(1), { after: 3 }),
      ],
      run('e', { ...slurm(2), SLURM_JOB_ID: '8' }),
      ...[run('f', torch(0)), run('g', torch(1), { after: 86_400 })],
    ];
    const rows = Object.fromEntries(
      withRanksFolded(runs).map(({ id, foldedInto }) => [id, foldedInto]),
    );
    expect(rows).toMatchObject({
      a: 'job-a',
      c: 'job-a',
      b: 'job-b',
      d: 'job-b',
      e: null,
      f: null,
      g: null,
    });
  });

  test('the row comes and goes with its second rank', () => {
    const folding = new Folding();
    const apply = (runs, removed = []) => {
      const change = folding.apply({ runs, removed });
      return [change.runs.map(({ id, foldedInto }) => `${id} ${foldedInto}`), change.removed];
    };
    expect(apply([run('a', slurm(0))])).toEqual([['a null'], []]);
    expect(apply([run('b', slurm(1))])).toEqual([['a job-a', 'b job-a', 'job-a null'], []]);
    expect(apply([], ['b'])).toEqual([['a null'], ['b', 'job-a']]);
  });
});

describe('the time limit', () => {
  const jobWith = (schedule, env = {}) =>
    run('a', { ...slurm(0), ...env }, { seen: { schedule } }).job;

  test('is warned of only once the ETA falls after it', () => {
    expect(jobWith({ state: 'RUNNING', secondsLeft: 60 }).overrunSeconds).toBeCloseTo(30, -1);
    expect(jobWith({ state: 'RUNNING', secondsLeft: 120 }).overrunSeconds).toBeNull();
    expect(jobWith({ state: 'RUNNING', secondsLeft: Infinity })).toMatchObject({
      secondsLeft: null,
      overrunSeconds: null,
    });
    expect(jobWith(null)).toMatchObject({ secondsLeft: null, overrunSeconds: null });
  });

  test('comes from the job’s own environment where the scheduler cannot be asked', () => {
    expect(jobWith(null, { SLURM_JOB_END_TIME: `${BEGAN / 1000 + 70}` }).secondsLeft).toBe(60);
  });
});

test('Slurm’s answer is read', () => {
  const text =
    'cluster|alpha\n1|RUNNING|2-03:04:05\n2|RUNNING|UNLIMITED\n3|TIMEOUT|INVALID\n3.0|CANCELLED\n4|CANCELLED by 1000\n5|FAILED\n5.0|OUT_OF_MEMORY\n6|RUNNING|0:59\nerror: no\n';
  const { cluster, jobs } = parseSlurmAnswer(text);
  expect([
    cluster,
    [...jobs].map(([id, { state, secondsLeft }]) => `${id} ${state} ${secondsLeft}`),
  ]).toEqual([
    'alpha',
    [
      '1 RUNNING 183845',
      '2 RUNNING Infinity',
      '3 TIMEOUT null',
      '4 CANCELLED null',
      '5 OUT_OF_MEMORY null',
      '6 RUNNING 59',
    ],
  ]);
});
