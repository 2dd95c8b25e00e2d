// What a job's logs, one for each rank, decide together.
import { expect, test } from 'vitest';
import { judgeJob } from '../../src/core/folding/job-verdict.ts';
import { UNOBSERVED } from '../../src/core/run/tracker.ts';
import { stopOf } from '../../src/core/verdict/stopping.ts';
import { start, track } from '../support/logs.ts';
import { busy, LOCKED, parts, process, thread } from '../support/parts.ts';

const STOPS_AT = 20;

/** A command that launches until 20 s, and then does the same until `until`. */
function member(index, until, { threadAt, running = [], collectives, standing }) {
  const env = { RANK: `${index}`, WORLD_SIZE: '2' };
  const log = [start({ unit: 'launches', tellsOfFlights: true, env })];
  for (let t = 1; t <= until; t += t < STOPS_AT ? 1 : 5) {
    const [done, isStill] = [Math.min(t, STOPS_AT), t > STOPS_AT];
    const gpu = { launched: done, busySeconds: 1, copiedBytes: 0, running: isStill ? running : [] };
    log.push(
      { type: 'activity', t, verdict: 'worked', ...gpu, inFlight: gpu.running.length },
      { t, done },
    );
    if (!isStill) continue;
    const main = thread(1, threadAt(t), 'train.py:20 step');
    const communicators = [{ id: 'all', rank: index, size: 2, collectives }];
    const facts = { index, callsSince: STOPS_AT, communicators, standing };
    log.push(parts(t, [process([main], { ranks: { indexes: [index], count: 2 } })]));
    log.push({ type: 'ranks', t, count: 2, ranks: [facts] });
  }
  const tracker = track(log);
  const run = { ...tracker.snapshot(UNOBSERVED), id: `rank${index}` };
  return { run, seen: tracker.asRanks(run) };
}

const waiter = (until, more = {}) =>
  member(0, until, {
    threadAt: (t) => ({ ...busy(t), cudaCall: 'cuStreamSynchronize', hereSince: STOPS_AT }),
    running: [{ name: 'ncclDevKernel', since: STOPS_AT, isCollective: true }],
    collectives: [6, 6, 5],
    standing: { doing: 'ranks', since: STOPS_AT, isParked: true, isBound: true, ...more },
  });
const late = (until, threadAt, standing) =>
  member(1, until, { threadAt, standing, collectives: [5, 5, 5] });
const stuck = (until) => late(until, () => LOCKED, { doing: 'lock', since: STOPS_AT });

test('a job whose ranks all only wait is stopped after 30 minutes, and not before', () => {
  const stopAt = (t) => stopOf(judgeJob([waiter(t), stuck(t)]).runs);
  expect(stopAt(1000).inSeconds).toBeGreaterThan(700);
  expect(stopAt(1900)).toEqual({ ground: 'waiting', inSeconds: 0 });
});

test('it is not stopped if a part of the rank that waits is at work, or a rank is out of view', () => {
  expect(stopOf(judgeJob([waiter(1900, { anyWorks: true }), stuck(1900)]).runs)).toBeNull();
  expect(stopOf(judgeJob([waiter(1900)]).runs)).toBeNull();
});

test('a rank that waits for one that computes is running, though its own log says stalled', () => {
  const members = [waiter(1900), late(1900, busy, { doing: 'computing', anyWorks: true })];
  expect(members[0].run.state).toBe('stalled');
  expect(judgeJob(members).runs.map(({ state }) => state)).toEqual(['running', 'running']);
});
