import { appendFileSync, existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LogReader } from '../../src/core/log/reader.ts';
import { asRanks } from '../../src/core/run/as-ranks.ts';
import { RunTracker, UNOBSERVED } from '../../src/core/run/tracker.ts';
import { Folding } from '../../src/core/folding/folding.ts';
import { scratchRoot } from './scratch.ts';

export const start = (fields = {}) => ({ type: 'start', format: 1, name: 'job', ...fields });
export const end = (t, done, outcome = 'done', fields = {}) => ({
  type: 'end',
  t,
  done,
  outcome,
  ...fields,
});

const times = (from, to, step) =>
  Array.from({ length: Math.round((to - from) / step) + 1 }, (_, i) =>
    Number((from + i * step).toFixed(3)),
  );

/** Fifty samples a second. */
export const steady = (from, to, rate, before = 0) =>
  times(from, to, 0.02).map((t) => ({ t, done: Math.round(before + (t - from) * rate) }));

/** Heartbeats. */
export const still = (from, to, done) => times(from, to, 1).map((t) => ({ t, done }));

export const waves = (period, size, to) =>
  times(0, to, 1).map((t) => ({ t, done: Math.floor(t / period) * size }));

export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const freshDir = () => mkdtempSync(join(scratchRoot(), 'runs-'));

export function appendLog(dir, id, ...lines) {
  const path = join(dir, `${id}.jsonl`);
  appendFileSync(path, jsonLines(lines));
  return path;
}

/** A log that has stopped growing is lost after ten seconds, however slowly a test runs. */
export function appendLiveLog(...log) {
  const path = appendLog(...log);
  setInterval(() => existsSync(path) && appendFileSync(path, '\n'), 1000).unref();
}

export const logPaths = (dir) =>
  readdirSync(dir)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(dir, name));

/** A live log's last line may be half written. */
export const linesOf = (path) => parseLines(readFileSync(path, 'utf8').replace(/[^\n]*$/, ''));

/** Takes a log as lines, as text, or as pieces of bytes. */
export function track(log) {
  const tracker = new RunTracker('id');
  const reader = new LogReader((line, number) => tracker.take(line, number));
  if (log[0] instanceof Uint8Array) for (const piece of log) reader.push(piece);
  else reader.push(Buffer.from(typeof log === 'string' ? log : jsonLines(log)));
  return tracker;
}

export const snapshotOf = (log, seen = {}) => track(log).snapshot({ ...UNOBSERVED, ...seen });

/** Takes changes to runs. Its clock stands at 0 unless it is given a time. */
export function newFolding() {
  const factsOf = (run) => ({
    ...{ process: run.pid, launchIsUnique: !!run.job, heardAt: 0 },
    seen: asRanks(run, null, null),
  });
  const folding = new Folding(factsOf, { get: () => undefined, set: () => undefined });
  return (runs, removed = [], now = 0) => folding.apply({ runs, removed }, now);
}

export const withRanksFolded = (runs) => newFolding()(runs).runs;
