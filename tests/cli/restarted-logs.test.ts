// A live writer starts its log again when that is deleted, rotated or truncated.
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Monitor } from '../../src/monitor/monitor.ts';
import { appendLog, end, freshDir, jsonLines, start, steady } from '../support/logs.ts';
import { PLACE_KINDS, placeOf } from '../support/places.ts';
import { cli, until } from '../support/processes.ts';

const START = start({ name: 'train', total: 1000, startedAt: '2026-01-01T00:00:00Z' });
const WRITERS_DELAY_MS = 1200;

const MISHAPS = {
  deleted: (path) => rmSync(path),
  renamed: (path) => renameSync(path, `${path}.1`),
  'renamed, with an empty file in its place': (path) => {
    renameSync(path, `${path}.1`);
    writeFileSync(path, '');
  },
  'truncated, and begins with a sample': (path) =>
    writeFileSync(path, jsonLines([{ t: 2, done: 20 }])),
};

describe.each(PLACE_KINDS)('in %s', (kind) => {
  /** Two views, which share a host's copy. */
  async function followed() {
    const place = placeOf(kind);
    const path = appendLog(place.dir, 'a', START, ...steady(0, 1, 10));
    // It names an unreadable namesake on stderr once it has read the run.
    appendLog(place.dir, 'a-decoy', { hello: 1 });
    const [wait, watch] = [place.start('wait', 'a', '--json'), place.start('watch', '--json')];
    await until(() => {
      appendFileSync(path, '\n'); // a heartbeat
      return watch.json().length > 0 && wait.stderr.includes('a-decoy');
    });
    return { path, wait, watch, ...place };
  }

  test.each(Object.keys(MISHAPS))('wait rides out a log that is %s', async (mishap) => {
    const { dir, path, wait, watch } = await followed();
    MISHAPS[mishap](path);
    await sleep(WRITERS_DELAY_MS);
    writeFileSync(path, jsonLines([START, { t: 3, done: 30 }]));
    await until(() => watch.json().at(-1).done === 30);
    appendLog(dir, 'a', end(4, 1000));
    expect([(await wait.ended).code, wait.json()]).toMatchObject([0, [{ done: 1000 }]]);
    await until(() => watch.json().at(-1).state === 'done');
    const seen = watch.json().map(({ name, state }) => `${name} ${state}`);
    expect(new Set(seen)).toEqual(new Set(['train running', 'train done']));
  });

  test('a log that is truncated and grows past its old length is read afresh', async () => {
    const { path, wait } = await followed();
    const loss = { type: 'result', name: 'loss', value: 0.5 };
    writeFileSync(path, jsonLines([START, loss, ...steady(2, 20, 10, 20), end(21, 1000)]), {
      flag: 'r+',
    });
    expect((await wait.ended).json()).toMatchObject([
      { state: 'done', results: { loss: 0.5 }, skippedLines: 0 },
    ]);
  });

  test('wait fails if the log stays away', async () => {
    const { path, wait } = await followed();
    rmSync(path);
    expect(await wait.ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('was removed before the run had ended'),
    });
  });
});

test('a log whose start line follows a sample is a run', async () => {
  const dir = freshDir();
  appendLog(dir, 'a', { t: 2, done: 20 }, START, end(3, 1000));
  expect((await cli(['wait', 'a'], { dir })).code).toBe(0);
});

test('a log that is first seen with no start line is shown once it has one', async () => {
  const monitor = new Monitor({ dir: freshDir() });
  const path = appendLog(monitor.dir, 'a', { t: 2, done: 20 });
  await monitor.follow();
  await until(() => monitor.problems().length > 0);
  writeFileSync(path, jsonLines([START, { t: 3, done: 30 }]));
  await until(() => monitor.snapshots()[0]?.done === 30);
  expect(monitor.problems()).toEqual([]);
  await monitor.close();
});
