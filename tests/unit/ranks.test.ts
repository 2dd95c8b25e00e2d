// Which rank holds a job up, from the facts that a log gives of each.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { rankOf } from '../../src/core/jobs/job.ts';
import { rankFacts } from '../../src/core/log/ranks-schema.ts';
import { holdupOf, isBeyondDoubt } from '../../src/core/ranks/holdup.ts';
import { latenessOf } from '../../src/core/ranks/lateness.ts';
import { groupsOf } from '../../src/core/words/rank-groups.ts';
import { adviceOnHoldup, formatHoldup } from '../../src/core/words/ranks.ts';

const at = (line) => ({ file: '/me/ddp.py', line, function: 'train' });
const doing = (what, line, more) => ({
  standing: { doing: what, place: at(line), since: 10, isParked: true, ...more },
});
const WAITS = doing('ranks', 40, { isBound: true });
const seen = (index, facts) => ({ ...rankFacts.parse({ index, ...facts }), stillSince: 10 });

/** It has completed `done` all-reduces there, and is in one more if `open` is given. */
function on(id, rank, size, done, open) {
  const usual = { kind: 'all-reduce', count: 1000, type: 'float32', place: at(30) };
  const made = done + Number(!!open);
  const calls = [
    { ...usual, number: done },
    ...(open ? [{ ...usual, number: made, ...open }] : []),
  ];
  return { id, rank, size, collectives: [made, made, done], peers: [], calls };
}
const inCalls = (index, facts, ...communicators) =>
  seen(index, { callsSince: 10, communicators, ...facts });
const waiting = (index, size, call = {}) => inCalls(index, WAITS, on('all', index, size, 34, call));
const elsewhere = (index, size, facts) => inCalls(index, facts, on('all', index, size, 34));

function answer(ranks, count = ranks.length) {
  const holdup = holdupOf(ranks, count);
  return (
    holdup && {
      cause: holdup.cause,
      ranks: holdup.culprits.map(({ index }) => index),
      words: formatHoldup(holdup, 130),
      isCertain: isBeyondDoubt({ ranks, count, holdup }, 140),
    }
  );
}

describe('by NCCL’s calls', () => {
  test('a rank that has not arrived', () => {
    expect(answer([waiting(0, 3), elsewhere(1, 3, doing('lock', 20)), waiting(2, 3)])).toEqual({
      ...{ cause: 'absent', ranks: [1], isCertain: false },
      words:
        'ranks 0 and 2 have waited 2:10 in all-reduce 35 for rank 1, which is at ddp.py:20 in train',
    });
  });

  test('of two that have not, one that is stuck comes before one that works', () => {
    const late = [elsewhere(1, 3, doing('computing', 9)), elsewhere(2, 3, doing('lock', 20))];
    expect(answer([waiting(0, 3), ...late]).ranks).toEqual([2, 1]);
  });

  test.each([
    ['size', { count: 1 }],
    ['kind', { kind: 'all-gather' }],
    ['width', { type: 'float64' }],
  ])('a call of another %s is a certain mismatch', (_, odd) => {
    const ranks = [waiting(0, 3), waiting(1, 3, { ...odd, place: at(77) }), waiting(2, 3)];
    expect(answer(ranks)).toMatchObject({
      ...{ cause: 'mismatch', ranks: [1], isCertain: true },
      words: expect.stringMatching(/^rank 1 called .*ddp.py:77.* ranks 0 and 2 called .*ddp.py:30/),
    });
  });

  test.each([
    ['another reduction', { reduction: 'max' }],
    ['the same bytes in another type', { type: 'uint8', count: 4000 }],
  ])('%s is no mismatch', (_, odd) => {
    const ranks = [waiting(0, 2), waiting(1, 2, odd)];
    expect(answer(ranks)).toMatchObject({ cause: 'transfer', ranks: [], isCertain: false });
  });

  test('a mismatch is not certain while a rank is unseen, or a part of one works', () => {
    expect(answer([waiting(0, 3), waiting(1, 3, { count: 1 })], 3).isCertain).toBe(false);
    const saving = waiting(0, 2);
    saving.standing.anyWorks = true;
    expect(answer([saving, waiting(1, 2, { count: 1 })]).isCertain).toBe(false);
  });

  test('a slow transfer gets advice only once it has lasted', () => {
    const holdup = holdupOf([waiting(0, 2), waiting(1, 2)], 2);
    expect(adviceOnHoldup(holdup, 5)).toBeNull();
    expect(adviceOnHoldup(holdup, 60)).toContain('NCCL_SOCKET_IFNAME');
  });

  test('ranks that cannot be seen are not guessed at', () => {
    expect(answer([waiting(0, 3), waiting(1, 3)], 3)).toMatchObject({ cause: 'unseen', ranks: [] });
  });

  test('a circle begins with the rank that makes the rare call', () => {
    const ranks = [
      inCalls(0, WAITS, on('usual', 0, 2, 34, {}), on('rare', 0, 2, 1)),
      inCalls(1, WAITS, on('usual', 1, 2, 34), on('rare', 1, 2, 1, {})),
    ];
    expect(answer(ranks)).toMatchObject({ cause: 'circle', ranks: [1, 0], isCertain: true });
    ranks[0].standing.hasHelpers = true;
    expect(answer(ranks).isCertain).toBe(false);
  });

  test('a rank alone in a call, while the rest wait for it through gloo, is the odd one', () => {
    const inGloo = (index) => elsewhere(index, 3, doing('ranks', 43));
    expect(answer([waiting(0, 3), inGloo(1), inGloo(2)])).toMatchObject({
      ...{ cause: 'apart', ranks: [0] },
    });
  });

  test('a rank with a collective queued behind its own kernel is waited for', () => {
    const queued = { ...on('all', 1, 2, 34, {}), collectives: [35, 34, 34] };
    const kernel = { name: 'scan', since: 10, isOverdue: true };
    const found = answer([waiting(0, 2), inCalls(1, { ...doing('gpu', 9), kernel }, queued)]);
    expect(found).toMatchObject({ cause: 'absent', ranks: [1] });
    expect(found.words).toContain('still running the kernel scan');
  });

  test('a chain of communicators leads to its end, whatever the ranks’ numbers and order', () => {
    const chains = fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 6, 7], { minLength: 2 });
    const holds = (chain) => {
      const ranks = chain.map((index, link) => {
        const isLast = link === chain.length - 1;
        return inCalls(
          index,
          isLast ? doing('lock', 20) : WAITS,
          ...(link > 0 ? [on(`link ${link - 1}`, 1, 2, 5)] : []),
          ...(isLast ? [] : [on(`link ${link}`, 0, 2, 5, {})]),
        );
      });
      const sorted = ranks.sort((a, b) => a.index - b.index);
      expect(answer(sorted)).toMatchObject({ cause: 'absent', ranks: [chain.at(-1)] });
    };
    fc.assert(fc.property(chains, holds), { seed: 1, numRuns: 100 });
  });
});

describe('ends', () => {
  const ended = (index, t, exception) => seen(index, { end: { t, exception, exitCode: 1 } });
  const PEER_GONE = 'RuntimeError: Connection closed by peer';

  test('a rank’s own exception counts before an earlier one that only follows it', () => {
    const ranks = [ended(0, 20, PEER_GONE), ended(1, 20.2, 'OSError: no shard')];
    expect(answer(ranks)).toMatchObject({
      cause: 'died',
      words: 'rank 1 failed: OSError: no shard',
    });
    expect(groupsOf(ranks, holdupOf(ranks, 2)).map(({ role }) => role)).toEqual([
      'failed',
      'ended',
    ]);
  });

  test('nobody is named where all only follow another', () => {
    expect(answer([ended(0, 20, PEER_GONE), ended(1, 20.1, PEER_GONE)])).toBeNull();
  });

  test('a rank that has left with no exception is named, where all the others lost a peer', () => {
    const left = seen(1, { end: { t: 20.5 } });
    expect(answer([ended(0, 20, PEER_GONE), left, ended(2, 20, PEER_GONE)]).words).toBe(
      'rank 1 left before the others, with no exception',
    );
  });

  test('a time-out blames the rank that was waited for, and not the one that gave up', () => {
    const gaveUp = { ...waiting(0, 2), end: ended(0, 25, 'Watchdog caught a timeout').end };
    expect(answer([gaveUp, elsewhere(1, 2, doing('lock', 20))])).toMatchObject({
      ...{ cause: 'absent', ranks: [1] },
    });
  });
});

describe('by places alone', () => {
  const polls = (index) => seen(index, doing('polling', 10, { isUsual: true }));

  test('most ranks at one line seem to wait for the rest', () => {
    const found = answer([polls(0), polls(1), seen(2, doing('timer', 15)), polls(3)]);
    expect(found).toMatchObject({ ranks: [2], isCertain: false });
    expect(found.words).toMatch(/^ranks 0, 1 and 3 seem to have waited/);
  });

  test('nobody is named where all are at one line, or stopped at different times', () => {
    expect(answer([polls(0), polls(1), polls(2)])).toBeNull();
    const later = { ...seen(2, doing('timer', 15)), stillSince: 500 };
    expect(answer([polls(0), polls(1), later])).toBeNull();
  });

  test('an overdue kernel of any name waits for a rank whose GPU is idle', () => {
    const kernel = { name: 'exchange', since: 10, isOverdue: true };
    const ranks = [seen(0, { ...doing('gpu', 9), kernel }), seen(1, doing('lock', 20))];
    expect(answer(ranks).ranks).toEqual([1]);
  });
});

describe('a rank that is late at each step', () => {
  const numbers = Array.from({ length: 25 }, (_, step) => step + 1);
  /** At 10 steps a second. `waitMs` is given a rank and a step. */
  const arrivals = (waitMs) =>
    [0, 1, 2].map((index) => {
      const microseconds = numbers.map((step) => 1000 * (1 + waitMs(index, step)));
      const waitShare = microseconds.reduce((sum, one) => sum + one) / numbers.length / 1e5;
      const pattern = { id: 'p', communicator: 'all', size: 3, callsASecond: 10 };
      const places = [{ place: at(index === 2 ? 20 : 40), share: 0.4 }];
      return { index, waitShare, places, patterns: [{ ...pattern, numbers, microseconds }] };
    });

  test('has the share of steps, its cost and its line', () => {
    const late = latenessOf(arrivals((rank, step) => (rank === 2 || step === 1 ? 0 : 32)));
    expect(late).toMatchObject({ rank: 2, stepShare: 0.96, place: at(20) });
    expect(late.costShare).toBeCloseTo(0.307, 3);
  });

  test.each([
    ['each is last in turn', (rank, step) => (rank === step % 3 ? 0 : 30)],
    ['it costs little', (rank) => (rank === 2 ? 0 : 2)],
    ['the transfer is slow for all', () => 60],
  ])('is not named where %s', (_, waitMs) => {
    expect(latenessOf(arrivals(waitMs))).toBeNull();
  });
});

test.each([
  ['Lightning', { LOCAL_RANK: '1', NODE_RANK: '0', WORLD_SIZE: '2' }, 1],
  [
    'torchrun under mpirun',
    { RANK: '5', WORLD_SIZE: '8', OMPI_COMM_WORLD_RANK: '1', OMPI_COMM_WORLD_SIZE: '2' },
    5,
  ],
  [
    'Lightning under srun, a task a node',
    {
      LOCAL_RANK: '1',
      NODE_RANK: '1',
      WORLD_SIZE: '8',
      SLURM_PROCID: '1',
      SLURM_STEP_NUM_TASKS: '2',
    },
    5,
  ],
])('a rank’s number under %s', (_, env, index) => {
  expect(rankOf(env, 'node')).toMatchObject({ index, count: Number(env.WORLD_SIZE) });
});
