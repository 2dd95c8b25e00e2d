// Logs as scripts in other languages write them.
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { appendLog, end, freshDir, jsonLines, start, steady } from '../support/logs.ts';
import { cli } from '../support/processes.ts';

/** Lines are objects, or text that is taken as it is. */
async function listed(...lines) {
  const dir = freshDir();
  const text = lines.map((line) => (typeof line === 'string' ? `${line}\n` : jsonLines([line])));
  writeFileSync(join(dir, 'a.jsonl'), text.join(''));
  const list = await cli(['list', '--json'], { dir });
  return { run: list.json()[0], stderr: list.stderr, dir };
}

const result = (name, value) => `{"type":"result","name":"${name}","value":${value}}`;

describe('is read rightly', () => {
  test('a count with a fraction, which stays whole in the JSON', async () => {
    const { run, stderr } = await listed(start({ total: 2 }), { t: 1, done: 0.5 });
    expect([run, stderr]).toMatchObject([{ done: 0, total: 2, percent: 25, skippedLines: 0 }, '']);
  });

  test('a count that moves only by fractions, which has a rate and is not stalled', async () => {
    const samples = Array.from({ length: 100 }, (_, t) => ({ t: t + 1, done: (t + 1) / 200 }));
    const { run } = await listed(start({ total: 1 }), ...samples);
    expect(run).toMatchObject({ state: 'running', percent: 50 });
    expect(run.etaSeconds).toBeCloseTo(100, -1);
  });

  test.each([
    [312.5, 312.5, 312],
    [10, 9.99999999999998, 10],
  ])('a total of %d that ends at %d', async (total, done, whole) => {
    const { run } = await listed(start({ total }), end(1, done));
    expect(run).toMatchObject({ done: whole, total: whole, percent: 100, notes: [] });
  });

  test('an error that is a string', async () => {
    const { run } = await listed(start(), end(1, 1, 'failed', { error: 'no memory' }));
    expect(run.error).toMatchObject({ name: 'Failed', message: 'no memory' });
  });

  test('an error in a terminal’s colours', async () => {
    const error = { name: 'Oops', message: '\x1b[31mno memory\x1b[0m' };
    expect((await listed(start(), end(1, 1, 'failed', { error }))).run.error.message).toBe(
      'no memory',
    );
  });

  test('an outcome in another spelling', async () => {
    expect((await listed(start(), end(1, 1, 'Canceled'))).run.state).toBe('cancelled');
  });

  test('results that are NaN, infinite, true or a list', async () => {
    const values = { loss: 'NaN', 'NaN low': '-Infinity', ok: 'true', shape: '[2,3]' };
    const lines = Object.entries(values).map(([name, value]) => result(name, value));
    expect((await listed(start(), ...lines, end(1, 1))).run.results).toEqual(values);
  });

  test('an integer result past 2^53, quoted or not, which is shown grouped', async () => {
    const { run, dir } = await listed(
      start(),
      result('bare', '9007199254740993'),
      result('quoted', '"-18446744073709551617"'),
      result('safe', '9007199254740991'),
      end(1, 1),
    );
    expect(run.results).toEqual({
      bare: '9007199254740993',
      quoted: '-18446744073709551617',
      safe: 9007199254740991,
    });
    expect((await cli(['replay', join(dir, 'a.jsonl')])).stdout).toContain(
      'bare: 9,007,199,254,740,993\n  quoted: -18,446,744,073,709,551,617',
    );
  });

  test('a rank whose variables are numbers', async () => {
    const { run } = await listed(start({ env: { RANK: 1, WORLD_SIZE: 2 } }));
    expect(run.rank).toMatchObject({ index: 1, count: 2 });
  });
});

describe('list names the line and the cause of', () => {
  test.each([
    ['a count that is NaN', '{"t":1,"done":NaN}', /Line 2 was skipped: "done" is "NaN"/],
    ['an unknown outcome', end(1, 1, 'success'), /Line 2 .*"success", but must be "done"/],
    ['a time in quotes', { t: '1.5', done: 1 }, /Line 2 .*"t" is "1.5", but must be a number/],
    ['a missing field', { done: 1 }, /Line 2 .*no "t"/],
    ['what is not JSON', "{'t': 1, 'done': 1}", /Line 2 .*not one whole JSON object/],
    ['a second run', start({ name: 'next' }), /Line 2 .*second start line/],
    ['a start line with no name', null, /line 1 is broken: it has no "name"/],
  ])('%s', async (_, line, words) => {
    const lines = line ? [start(), line] : [start({ name: undefined })];
    expect((await listed(...lines)).stderr).toMatch(words);
  });

  test('a date that can be read two ways, while it reads those that cannot', async () => {
    const { run, stderr } = await listed(start({ startedAt: '05/03/2026' }), end(1, 1));
    expect(run).toMatchObject({ state: 'done', startedAt: null });
    expect(stderr).toMatch(/line 1 .*"startedAt" is "05\/03\/2026", but must be a date such as/);
    for (const startedAt of ['2026-03-05 10:00:00+00:00', 'Thu, 05 Mar 2026 10:00:00 GMT']) {
      expect((await listed(start({ startedAt }))).run.startedAt).toBe('2026-03-05T10:00:00.000Z');
    }
  });

  test('a line deep in a long, ended log', async () => {
    const dir = freshDir();
    const before = [start(), ...steady(0, 200, 50)];
    appendLog(
      dir,
      'a',
      ...before,
      { t: 201, done: -1 },
      ...steady(202, 203, 0, 1e4),
      end(204, 1e4),
    );
    expect((await cli(['list'], { dir })).stderr).toContain(
      `Line ${before.length + 1} was skipped`,
    );
  });

  const TEXT = jsonLines([start(), end(1, 1)]);
  test.each([
    ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le'), /line 1 .*UTF-16.*saved as UTF-8/],
    ['UTF-16 with no mark', Buffer.from(TEXT, 'utf16le').swap16(), /line 1 .*UTF-16/],
    ['a wrong end with no newline', TEXT.replace('"done"}\n', '"ok"}'), /Line 2 .*"ok"/],
  ])('%s', async (_, bytes, words) => {
    const dir = freshDir();
    writeFileSync(join(dir, 'a.jsonl'), bytes);
    expect((await cli(['list'], { dir })).stderr).toMatch(words);
  });
});

describe('of many', () => {
  const numbers = (count) => Array.from({ length: count }, (_, i) => i);

  test('results, the 256 that were reported last are kept, in their first order', async () => {
    const lines = numbers(1000).flatMap((i) => [result(`r${i}`, i), result('loss', i)]);
    const { results } = (await listed(start(), ...lines, end(1, 1))).run;
    expect(Object.keys(results)).toEqual(['loss', ...numbers(255).map((i) => `r${745 + i}`)]);
    expect(results.loss).toBe(999);
  });

  test('notes, the first 32 and the latest are kept', async () => {
    const lines = [...numbers(100), 0].map((i) => ({ type: 'note', message: `${i}` }));
    const { notes } = (await listed(start(), ...lines, end(1, 1))).run;
    expect(notes).toEqual([...numbers(32), 99].map(String));
  });
});

test('no mark that reorders or breaks a line passes through a name, or a file’s name', async () => {
  const dir = freshDir();
  const marks = '\u200e\u200f\u061c\u2028\u2029\u202e\u2067\u206e';
  appendLog(dir, 'a', start({ name: `x${marks}y 👩‍🔬` }), end(1, 1));
  appendLog(dir, `queued${marks}`);
  const { stdout } = await cli(['list'], { dir });
  expect(stdout).toMatch(/queued[^]*👩‍🔬|👩‍🔬[^]*queued/);
  expect([...marks].filter((mark) => stdout.includes(mark))).toEqual([]);
});

test('a log whose lines end in a bare CR is named as unreadable', async () => {
  const dir = freshDir();
  const path = appendLog(dir, 'a');
  writeFileSync(path, jsonLines([start(), end(1, 1)]).replaceAll('\n', '\r'));
  utimesSync(path, 0, 0);
  expect((await cli(['list'], { dir })).stderr).toContain('line 1 does not end in a newline');
});
