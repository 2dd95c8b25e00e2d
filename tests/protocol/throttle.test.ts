import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jobGapSeconds, SampleThrottle } from '../../src/core/log/throttle.ts';
import { scenario, startScenario } from '../support/processes.ts';

/** Polls that come late, in a run that is young, then hours old; the count moves now and then. */
function pollsOf(pollSeconds) {
  const poll = fc.tuple(fc.integer({ min: 0, max: 9 }), fc.integer({ min: 0, max: 99 }));
  const draws = fc.sample(poll, { seed: 13, numRuns: 4000, unbiased: true });
  let [t, done] = [55, 0];
  return draws.map(([lateness, luck], i) => {
    t += pollSeconds * (1 + lateness / 30) + (i % 1000 === 999 ? 1500 : 0);
    done += Number(luck < (i % 400 < 200 ? 70 : 0));
    return [t, done];
  });
}

test.each(['host', 'python/host'].flatMap((kind) => [1 / 60, 0.25].map((poll) => [kind, poll])))(
  'the throttle of %s lets the same samples through as the TypeScript one, at %f s a poll',
  async (kind, pollSeconds) => {
    const [polls, throttle] = [pollsOf(pollSeconds), new SampleThrottle(pollSeconds)];
    const expected = polls.map(([t, done]) => Number(throttle.isDue(t, done))).join('');
    const program = startScenario(kind, 'throttles_its_input');
    program.child.stdin.end([pollSeconds, ...polls.map((poll) => poll.join(' '))].join('\n'));
    expect(expected).toMatch(/10+1/);
    expect((await program.ended).stdout).toBe(expected);
  },
);

test.each(['host', 'python/host'])(
  'a rank of 10,000 writes twice a second, in %s',
  async (kind) => {
    const program = await scenario(kind, 'hundred_steps', { env: { WORLD_SIZE: '10000' } });
    const times = program.lines().flatMap(({ type, t }) => (type ? [] : t));
    expect(times.length).toBeGreaterThan(0);
    for (const [i, t] of times.entries()) expect(t - (times[i - 1] ?? 0)).toBeGreaterThan(0.498);
    expect(program.runs()).toMatchObject([{ state: 'done', done: 100 }]);
  },
);

test('the wrapper’s gap is the same', () => {
  const gaps = ['', 'many', '8', '10000', '999999'].map((size) =>
    jobGapSeconds({ PMI_SIZE: size }),
  );
  expect(gaps).toEqual([0, 0, 0.0004, 0.5, 0.9]);
});
