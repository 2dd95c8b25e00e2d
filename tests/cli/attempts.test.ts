// A writer whose fixed id is taken writes <id>.2.jsonl, and so on.
import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { appendLiveLog, appendLog, end, freshDir, start } from '../support/logs.ts';
import { PLACE_KINDS, placeOf } from '../support/places.ts';
import { cli, startCli, until } from '../support/processes.ts';

const onDay = (day) => start({ startedAt: `2026-01-0${day}T00:00:00Z` });

/** The second's number was used again, so it started last. */
function writeAttempts(dir) {
  appendLog(dir, 'train', onDay(1), end(1, 1, 'cancelled'));
  appendLog(dir, 'train.2', onDay(3), end(1, 2));
  appendLog(dir, 'train.3', onDay(2), end(1, 3, 'failed'));
  appendLog(dir, 'trainer', onDay(4), end(1, 4));
  return dir;
}

test.each(PLACE_KINDS)('in %s, a plain id is the attempt that started last', async (kind) => {
  const { dir, at, run } = placeOf(kind);
  writeAttempts(dir);
  const meant = { train: 'train.2', 'train.1': 'train', 'train.3': 'train.3' };
  for (const [typed, id] of Object.entries(meant)) {
    for (const name of new Set([typed, typed + at])) {
      expect((await run('wait', name, '--json')).json(), name).toMatchObject([{ id: id + at }]);
    }
  }
});

test('cancel and export take the latest attempt, also by the start of its id', async () => {
  const dir = freshDir();
  appendLog(dir, 'train', onDay(1), end(1, 1, 'cancelled'));
  appendLiveLog(dir, 'train.2', onDay(2), { t: 1, done: 77 });
  expect((await cli(['export', 'tr'], { dir })).stdout).toContain('1,77,');
  await cli(['cancel', 'train'], { dir });
  expect(readdirSync(dir).filter((name) => name.endsWith('.cancel'))).toEqual(['train.2.cancel']);
});

test('delete refuses a plain id that has several attempts, and takes each by its number', async () => {
  const dir = writeAttempts(freshDir());
  appendLog(dir, 'train.10', onDay(1), end(1, 10));
  expect(await cli(['delete', 'train'], { dir })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('train.2, train.3, train.10, train.1.'),
  });
  const codes = [];
  for (const id of ['train.1', 'train.1', 'train.3'])
    codes.push((await cli(['delete', id], { dir })).code);
  expect(codes).toEqual([0, 1, 0]);
  expect(readdirSync(dir).sort()).toEqual(['train.10.jsonl', 'train.2.jsonl', 'trainer.jsonl']);
});

test('a run that takes the name of one that was just deleted is seen', async () => {
  const dir = freshDir();
  const path = appendLog(dir, 'train', onDay(1), end(1, 1));
  appendLiveLog(dir, 'other', start());
  const watch = startCli(['watch', '--json'], { dir });
  await until(() => watch.json().length > 0);
  rmSync(path);
  appendLiveLog(dir, 'train', onDay(2), { t: 1, done: 5 });
  await until(() => watch.json().some(({ id, done }) => id === 'train' && done === 5));
});
