// What a release has stored must open, whole, in every later one.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { snapshotOf } from '../support/logs.ts';

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');

test('a log of format 1 gives every field that its first reader gave', () => {
  const first = JSON.parse(fixture('log-format-1.snapshot.json'));
  expect(snapshotOf(fixture('log-format-1.jsonl'))).toMatchObject(first);
});

test('a command’s log, recorded on an H200, opens whole', () => {
  const { skippedLines, activity } = snapshotOf(fixture('command-format-1.jsonl'));
  expect(skippedLines).toBe(0);
  expect(activity.summary).toBe('The GPU worked 66% of the time, in 367 launches.');
  expect(activity.kernels.map(({ launches }) => launches)).toEqual([3, 360, 4]);
});
