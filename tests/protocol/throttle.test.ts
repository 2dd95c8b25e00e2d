import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SampleThrottle } from '../../src/core/log/throttle.ts';
import { startScenario } from '../support/processes.ts';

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
