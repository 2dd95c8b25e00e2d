import {
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownIdentity } from '../../src/system/writer-process.ts';
import { appendLiveLog, appendLog, end, jsonLines, start, steady, still } from '../support/logs.ts';
import { PLACE_KINDS, placeOf } from '../support/places.ts';

const opening = start({ total: 1e6, pid: process.pid, ...ownIdentity() });

/** A live log of 400 kB that has been listed once. */
async function listedLog(kind = 'its own folder') {
  const { dir, cache, run } = placeOf(kind);
  const path = join(dir, 'long.jsonl');
  appendLiveLog(dir, 'long', opening, ...steady(0, 300, 1000));
  const list = async () => {
    const { code, stderr, json } = await run('list', '--json');
    expect({ code, stderr: stderr.replace(/.*was skipped.*\n/g, '') }).toEqual({
      code: 0,
      stderr: '',
    });
    return json()[0];
  };
  const first = await list();
  const bookmarks = join(cache, 'warpwatch', 'bookmarks');
  const [bookmark] = readdirSync(bookmarks).map((name) => join(bookmarks, name));
  return { dir, path, list, first, bookmarks, bookmark };
}

test.each(PLACE_KINDS)('a second list says what a whole reading says, in %s', async (kind) => {
  const { dir, list, first, bookmarks } = await listedLog(kind);
  expect(first).toMatchObject({ state: 'running', done: 300_000 });
  expect(first.etaSeconds).toBeCloseTo(700, 0);
  expect(await list()).toEqual(first);

  appendLog(dir, 'long', ...steady(300, 360, 500, 300_000), { t: 'soon' });
  const resumed = await list();
  expect(resumed).toMatchObject({ done: 330_000, rate: expect.closeTo(500), skippedLines: 1 });
  rmSync(bookmarks, { recursive: true });
  expect(await list()).toEqual(resumed);
});

test('it does not read again what it has read', async () => {
  const { path, list, bookmarks } = await listedLog();
  writeFileSync(path, readFileSync(path, 'utf8').replace('{"t":200,', '{"t":2x0,'));
  expect((await list()).skippedLines).toBe(0);
  rmSync(bookmarks, { recursive: true });
  expect((await list()).skippedLines).toBe(1);
});

test('it sees a stall and an end that came after the bookmark', async () => {
  const { dir, list } = await listedLog();
  appendLog(dir, 'long', ...still(301, 320, 300_000));
  expect(await list()).toMatchObject({ state: 'stalled', etaSeconds: null });
  appendLog(dir, 'long', end(321, 300_001, 'cancelled'));
  expect(await list()).toMatchObject({ state: 'cancelled', done: 300_001 });
});

test('a log that began alike, and is now shorter or another, is read whole', async () => {
  const { path, list } = await listedLog();
  const alike = [opening, ...steady(0, 200, 1000)];
  writeFileSync(path, jsonLines([...alike, ...steady(200, 400, 10, 200_000)]));
  expect(await list()).toMatchObject({
    done: 202_000,
    rate: expect.closeTo(10),
    skippedLines: 0,
    notes: [],
  });
  writeFileSync(path, jsonLines(alike));
  expect(await list()).toMatchObject({ done: 200_000, rate: expect.closeTo(1000), notes: [] });
});

test('a bookmark that is broken, or cannot be written, only costs time', async () => {
  const { list, first, bookmark, bookmarks } = await listedLog();
  const { size, mode } = statSync(bookmark);
  expect(mode & 0o077).toBe(0);
  truncateSync(bookmark, size >> 1);
  expect(await list()).toEqual(first);
  expect(statSync(bookmark).size).toBeGreaterThan(size >> 1);

  rmSync(bookmarks, { recursive: true });
  writeFileSync(bookmarks, 'a file in the folder’s place');
  expect(await list()).toEqual(first);
});

test('bookmarks go after a week, and none is added past 64 MiB', async () => {
  const { dir, list, bookmark, bookmarks } = await listedLog();
  truncateSync(bookmark, 64 << 20);
  appendLog(dir, 'other', { ...opening, name: 'other' }, ...steady(0, 300, 1000));
  const kept = readdirSync(bookmarks);
  rmSync(join(dir, 'long.jsonl'));
  await list();
  expect(readdirSync(bookmarks)).toEqual(kept);

  const eightDaysAgo = Date.now() / 1000 - 8 * 86_400;
  utimesSync(bookmark, eightDaysAgo, eightDaysAgo);
  await list();
  expect(readdirSync(bookmarks)).toEqual([expect.not.stringContaining(kept[0])]);
});
