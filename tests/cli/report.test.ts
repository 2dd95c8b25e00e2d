import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startSimulatedJob } from '../../bench/ranks/simulated.ts';
import { dayOfTraining, SPIKE } from '../../bench/scale/day-of-training.ts';
import { hasEnded } from '../../src/core/verdict/state.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import { exec, scripted, scriptedToolkit, startExec } from '../support/exec.ts';
import { appendLog, end, freshDir, jsonLines, start, steady } from '../support/logs.ts';
import { cli, scenarioCommand } from '../support/processes.ts';
import { rowWhen } from '../support/ranks.ts';
import { ROOT } from '../support/scratch.ts';
import { dataIn } from '../support/serving.ts';
import { markedLine, untilStalled } from '../support/stuck.ts';

const FIXTURES = join(ROOT, 'tests', 'fixtures');

async function reportOf(dir, id) {
  const { code, stdout, stderr } = await cli(['report', id], { dir });
  expect(code, stderr).toBe(0);
  return stdout;
}

async function monitorOf(dir) {
  const monitor = new Monitor({ dir });
  await monitor.read();
  return monitor;
}

/** As "Open a log" does, on someone else's machine. */
async function opened(content, name = 'run.html') {
  const [path, monitor] = [join(freshDir(), name), await monitorOf(freshDir())];
  writeFileSync(path, content);
  const id = await monitor.open(path);
  return { monitor, id, run: monitor.snapshot(id) };
}

const OF_A_COPY = {
  id: 0,
  isCopy: 0,
  rank: 0,
  job: 0,
  parent: 0,
  foldedInto: 0,
  warnings: 0,
  skippedLines: 0,
  ranks: 0,
};

async function expectSameOnceOpened(dir) {
  const original = await monitorOf(dir);
  const ended = original.snapshots().filter(({ state }) => hasEnded(state));
  expect(ended.length).toBeGreaterThan(0);
  for (const run of ended) {
    const copy = await opened(await original.report(run.id));
    expect({ ...copy.run, ...OF_A_COPY }).toEqual({ ...run, ...OF_A_COPY });
    expect(copy.run.warnings).toEqual([]);
    expect(await copy.monitor.detail(copy.id)).toEqual(await original.detail(run.id));
    expect(await copy.monitor.output(copy.id)).toEqual(await original.output(run.id));
  }
}

test('stored logs of each kind come out of a report as they went in', async () => {
  const dir = freshDir();
  cpSync(join(FIXTURES, 'first-release', 'runs'), dir, { recursive: true });
  for (const name of readdirSync(FIXTURES).filter((one) => one.endsWith('.jsonl')))
    cpSync(join(FIXTURES, name), join(dir, name));
  await exec(['--blocks', '--', ...scripted('works')], { dir, env: scriptedToolkit() });
  await expectSameOnceOpened(dir);
});

test('a report of format 1 opens', async () => {
  const { monitor, id, run } = await opened(readFileSync(join(FIXTURES, 'report-format-1.html')));
  expect(run).toMatchObject({ name: 'halo', done: 3, total: 4, isCopy: true });
  expect((await monitor.why(id)).summary).toContain('barrier');
});

test('a stalled job is asked why, and both the report and `show` have its line', async () => {
  const job = startExec([
    '--stall-after',
    '2s',
    '--',
    ...scenarioCommand('python/stuck', 'forked_worker'),
  ]);
  const [id, line] = [await untilStalled(job), markedLine('python/stuck_scenarios.py', 'worker')];
  const html = await reportOf(job.dir, id);
  expect(JSON.parse(dataIn(html)).whys[0][1].summary).toContain(line);
  const copy = await opened(html);
  expect((await copy.monitor.why(copy.id)).summary).toContain(line);
  expect((await cli(['show', id], { dir: job.dir })).stdout).toMatch(
    new RegExp(`Where it was.*\\n.*${line}`),
  );
  await cli(['cancel', id], { dir: job.dir });
});

test('secrets in an old or foreign log, in its output and in its answer stay out', async () => {
  const dir = freshDir();
  const frames = [{ file: '/a.py', line: 1, function: 'f', text: 'login(password="hunter2")' }];
  appendLog(
    dir,
    'a',
    start({
      name: 'train --api-key hunter2',
      command: 'train --token hunter2',
      folder: '/',
      env: { HF_TOKEN: 'hunter2' },
      mine: 'hunter2',
    }),
    { type: 'config', key: 'hunter2' },
    { type: 'result', name: 'api_key', value: 'hunter2' },
    { type: 'note', message: 'postgres://me:hunter2@db' },
    { type: 'traceback', text: 'connect(password="hunter2")' },
    end(1, 1, 'failed', { error: 'token=hunter2' }),
  );
  const parts = {
    type: 'parts',
    t: 1,
    mine: 'hunter2',
    processes: [{ pid: 1, threads: [{ id: 1, frames }] }],
  };
  writeFileSync(join(dir, 'a.out'), 'HF_TOKEN=hunter2\n');
  writeFileSync(
    join(dir, 'a.why'),
    `@@ look 1\n@@ parts ${JSON.stringify(parts)}\n@@ process 1 x --password hunter2\n`,
  );
  const html = await reportOf(dir, 'a');
  expect(html + dataIn(html)).not.toContain('hunter2');
  expect(dataIn(html).match(/\*\*\*/g).length).toBeGreaterThan(8);
});

test('a day-long run is under 2 MB, and keeps its outcome, its spike and its one stall', async () => {
  const dir = freshDir();
  writeFileSync(join(dir, 'day.jsonl'), jsonLines([...dayOfTraining()]));
  const [html, original] = [await reportOf(dir, 'day'), await monitorOf(dir)];
  expect(Buffer.byteLength(html)).toBeLessThan(2e6);
  const copy = await opened(html);
  const { state, percent, values, elapsedSeconds, done, progress } = original.snapshot('day');
  expect(copy.run).toMatchObject({
    state,
    percent,
    values,
    elapsedSeconds,
    done,
    notes: [expect.stringContaining('thinned')],
  });
  expect(copy.run.progress.rate).toBeCloseTo(progress.rate, 1);
  const [whole, thinned] = [await original.detail('day'), await copy.monitor.detail(copy.id)];
  expect([thinned.stalls, whole.stalls.length]).toEqual([whole.stalls, 1]);
  expect(Math.max(...thinned.values[0].high)).toBe(SPIKE.loss);
  const worst = (pick) =>
    Math.max(...pick(whole).map((one, at) => Math.abs(one - pick(thinned)[at])));
  expect(worst(({ curve }) => curve.done) / progress.total).toBeLessThan(0.002);
  expect(worst(({ usage }) => usage[0].percent)).toBeLessThan(20);
});

test('a job of 200 ranks has the one to blame, which opens first', async () => {
  const dir = freshDir();
  const stop = startSimulatedJob(dir, 200, 177);
  try {
    const { id } = await rowWhen(dir, ({ ranks }) => ranks?.holdup);
    const html = await reportOf(dir, id);
    const [job, blamed] = JSON.parse(dataIn(html)).runs;
    expect(job.notes).toContain('This report holds 48 of the 200 runs inside it.');
    expect(blamed.rank.index).toBe(177);
    expect((await opened(html)).run).toMatchObject({ host: blamed.host, pid: blamed.pid });
  } finally {
    stop();
  }
});

test('a report opens under any name or line ends, and one that cannot says why', async () => {
  const dir = freshDir();
  appendLog(dir, 'a', start({ name: 'mine' }), ...steady(0, 1, 10), end(1, 10));
  const html = await reportOf(dir, 'a');
  expect((await opened(`\ufeff${html.replaceAll('\n', '\r\n')}`, 'a.txt')).run.name).toBe('mine');
  await expect(opened(html.slice(0, -100))).rejects.toThrow('damaged report');
  await expect(opened('<!DOCTYPE html><p>Sign in')).rejects.toThrow('no run in it');
  const newer = `<html><script id="warpwatch-report">${gzipSync('{"format":2}').toString('base64')}</script>`;
  await expect(opened(newer)).rejects.toThrow('newer Warpwatch');
});

test('`show` has the outcome, the traceback and small charts, with a mark for a broken value', async () => {
  const dir = freshDir();
  const losses = [4, 3, 2, 1, 'NaN'].map((value, at) => ({
    type: 'value',
    t: 2 * at,
    name: 'loss',
    value,
  }));
  appendLog(
    dir,
    'a',
    start({ name: 'train \x1b]0;title\x07', total: 200 }),
    ...[...steady(0, 10, 10), ...losses].sort((a, b) => a.t - b.t),
    { type: 'traceback', text: 'Traceback:\n  File "train.py", line 9' },
    end(10, 100, 'failed', { error: { name: 'ValueError', message: 'bad batch' } }),
  );
  const { stdout } = await cli(['show', 'a'], { dir });
  expect(stdout).toMatch(/^train +\[a\] failed\n50%, 100 of 200/);
  expect(stdout).toContain('  File "train.py", line 9\nValueError: bad batch');
  expect(stdout).toMatch(
    /\nProgress +▁+▂+▃+▄+▅* +0% to 50%\nRate .*\nloss +█+▆+▃+▁+!+ +1 to 4\n +0:00 +0:10\n/,
  );
  expect((await cli(['show', 'a', '--json'], { dir })).json()).toMatchObject([
    { id: 'a', state: 'failed', why: null },
  ]);
});
