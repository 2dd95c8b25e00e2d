import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChangeFeed } from '../../src/serve/change-feed.ts';
import { snapshotOf, start } from '../support/logs.ts';

const BASE = snapshotOf([start()]);
const run = (id, done, state = 'running') => ({ ...BASE, id: `${id}`, done, state });
const many = (done, count = 200) => Array.from({ length: count }, (_, id) => run(id, done));
const idsIn = ({ runs }) => runs.map((json) => JSON.parse(json).id);

test('of many runs, those in view and those that change state come at once, and the rest later', () => {
  const feed = new ChangeFeed();
  feed.take({ runs: many(1), removed: [] });
  const first = feed.since({ cursor: null, focus: [] }, 0);
  expect([first.isFresh, first.runs.length]).toEqual([true, 200]);
  feed.take({ runs: [...many(2), run(7, 2, 'failed')], removed: [] });
  const soon = feed.since({ cursor: first.cursor, focus: ['3'] }, 250);
  expect(idsIn(soon)).toEqual(['3', '7']);
  const later = feed.since({ cursor: soon.cursor, focus: [] }, 5000);
  expect(later.runs).toHaveLength(200);
  expect(feed.since({ cursor: later.cursor, focus: ['3'] }, 5250).runs).toEqual([]);
});

test('a viewer that has been away gets each run once, however often it changed', () => {
  const feed = new ChangeFeed();
  const { cursor } = feed.since({ cursor: null, focus: [] }, 0);
  for (let done = 0; done < 1000; done++) feed.take({ runs: many(done, 3), removed: [] });
  expect(feed.since({ cursor, focus: [] }, 1).runs.map((json) => JSON.parse(json).done)).toEqual([
    999, 999, 999,
  ]);
});

test('a viewer starts afresh after a restart, or once removals have been forgotten', () => {
  const feed = new ChangeFeed();
  feed.take({ runs: many(1, 10_002), removed: [] });
  const { cursor } = feed.since({ cursor: null, focus: [] }, 0);
  expect(new ChangeFeed().since({ cursor, focus: [] }, 1).isFresh).toBe(true);
  feed.take({ runs: [], removed: many(1, 10_001).map(({ id }) => id) });
  const batch = feed.since({ cursor, focus: [] }, 1);
  expect([batch.isFresh, idsIn(batch)]).toEqual([true, ['10001']]);
});

test('whenever it asks, a viewer has every state, and in the end every figure', () => {
  const step = fc.record({
    id: fc.nat(99),
    does: fc.constantFrom('asks', 'removed', 'running', 'stalled', 'all move'),
  });
  const property = fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
    const [feed, truth, seen] = [new ChangeFeed(), new Map(), new Map()];
    let cursor = null;
    const change = (runs, removed = []) => {
      for (const id of removed) truth.delete(id);
      for (const one of runs) truth.set(one.id, one);
      feed.take({ runs, removed });
    };
    const ask = (now) => {
      const batch = feed.since({ cursor, focus: [] }, now);
      cursor = batch.cursor;
      for (const id of batch.removed) seen.delete(id);
      for (const one of batch.runs.map((json) => JSON.parse(json))) seen.set(one.id, one);
    };
    const fieldOf = (runs, key) => Object.fromEntries([...runs].map(([id, one]) => [id, one[key]]));
    change(many(0, 100));
    steps.forEach(({ id, does }, at) => {
      if (does === 'removed') change([], [`${id}`]);
      else if (does === 'all move')
        change([...truth.values()].map((one) => ({ ...one, done: at })));
      else if (does !== 'asks') change([run(id, at, does)]);
      else expect((ask(at), fieldOf(seen, 'state'))).toEqual(fieldOf(truth, 'state'));
    });
    ask(10_000);
    expect(fieldOf(seen, 'done')).toEqual(fieldOf(truth, 'done'));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
