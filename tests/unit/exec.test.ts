import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLine } from '../../src/core/log/schema.ts';
import { History } from '../../src/core/run/history.ts';
import { PacedValues } from '../../src/exec/count/paced-values.ts';
import { PythonCounts } from '../../src/exec/count/python-counts.ts';
import { SdkRuns } from '../../src/exec/count/sdk-runs.ts';
import { LogSchedule } from '../../src/exec/record/log-schedule.ts';
import { ReportTotals } from '../../src/exec/gpu/report-totals.ts';
import { stalledRunAmong } from '../../src/exec/record/stalled-run.ts';
import { parseStat } from '../../src/system/proc-stat.ts';
import { withTemporaryDir } from '../../src/system/temporary-dir.ts';
import { end, jsonLines, snapshotOf, start } from '../support/logs.ts';
import { kernelName, noBar, NOTHING_SEEN, report } from '../support/reports.ts';

/** The log of a command that does nothing but launch kernels of one length. */
function logOf(seconds, kernelSeconds, step) {
  const [reports, writer, process, lines] = [new ReportTotals(), new LogSchedule(), {}, [start()]];
  for (let t = 0; t <= seconds; t += step) {
    const finished = Math.floor(t / kernelSeconds);
    const kernels = Array.from({ length: 32 }, (_, i) => ({
      name: kernelName(i),
      launches: finished,
      seconds: t / 32,
      estimated: true,
    }));
    const running = [
      {
        launch: finished,
        name: kernelName(0),
        age: t % kernelSeconds,
        grid: [9, 9, 1],
        why: 'off',
      },
    ];
    reports.take(
      process,
      report({ launched: finished + 1, finished, busySeconds: t, kernels, running }),
      t,
    );
    lines.push(...writer.due(t, reports, NOTHING_SEEN, noBar));
  }
  return lines;
}

test('processes side by side are not busy for more than the whole time', () => {
  const [reports, processes] = [new ReportTotals(), [{}, {}, {}]];
  for (let t = 0; t <= 10; t += 0.125) {
    for (const process of processes)
      reports.take(process, report({ launched: 1, busySeconds: t }), t);
  }
  expect(reports.activity(NOTHING_SEEN, 10)).toMatchObject({ launched: 3, busySeconds: 10 });
});

test('a process that ends without its last report makes the count a lower bound', () => {
  const [reports, process] = [new ReportTotals(), {}];
  reports.take(process, report({ launched: 5 }), 1);
  reports.drop(process);
  const { activity } = snapshotOf([
    start(),
    ...new LogSchedule().due(1, reports, NOTHING_SEEN, noBar),
  ]);
  expect(activity).toMatchObject({
    complete: false,
    summary: expect.stringContaining('at least 5'),
  });
});

test('a command in one long kernel is not stalled, and a lost one has nothing running', () => {
  const lines = logOf(300, 1000, 0.5);
  expect(snapshotOf(lines)).toMatchObject({
    state: 'running',
    activity: { running: [{ ageSeconds: 300 }] },
  });
  expect(snapshotOf(lines, { lost: true }).activity.running).toEqual([]);
});

test('the timeline has each long launch, and the share of the time', () => {
  const history = new History('id');
  for (const line of logOf(10, 4, 0.125)) history.take(parseLine(JSON.stringify(line)));
  const { launches, busy } = history.detail(null, null).timeline;
  expect(launches.map(({ span }) => span).sort()).toEqual([
    [0, 4],
    [4, 8],
    [8, history.tracker.t],
  ]);
  expect(busy.slice(0, 400)).toEqual(Array(400).fill(100));
});

test('a /proc stat is read past a name with spaces and parentheses', () => {
  const text =
    '42 (a) b (c) t 7 40 7 34816 41 0 0 0 0 0 100 50 30 20 20 0 3 0 9876 0 0 0 0 0 0 0 0 0 0 0 8194';
  expect(parseStat(text)).toEqual({
    ...{
      pid: 42,
      name: 'a) b (c',
      state: 't',
      parent: 7,
      group: 40,
      foregroundGroup: 41,
      childFaults: 0,
    },
    ...{
      isStopped: true,
      isZombie: false,
      catchesAlarm: true,
      threads: 3,
      cpuSeconds: 2,
      ownCpuSeconds: 1.5,
      birth: '9876',
    },
  });
});

test('an SDK run that is listed before its log exists is followed to its end', () =>
  withTemporaryDir(async (dir) => {
    const counts = [];
    const listener = { takeRun: (count) => counts.push(count?.done ?? null) };
    const [runs, log] = [new SdkRuns(listener), join(dir, 'é.jsonl')];
    await runs.refresh(dir, () => 0);
    writeFileSync(join(dir, 'logs'), `${log}\0${join(dir, 'never.jsonl')}\0`);
    await runs.refresh(dir, () => 1);
    writeFileSync(log, jsonLines([start(), { t: 1, done: 3 }]));
    await runs.refresh(dir, () => 20);
    expect(runs.live).toMatchObject([{ id: 'é', state: 'running', done: 3 }]);
    appendFileSync(log, jsonLines([end(2, 5)]));
    await runs.refresh(dir, () => 21);
    expect(runs.live).toEqual([]);
    expect(counts).toEqual([null, null, 3, 5, null]);
  }));

test('a launch that waits for another stream is logged so, and again once it begins', () => {
  const [reports, schedule, process] = [new ReportTotals(), new LogSchedule(), {}];
  const runningAt = (t, waitsForStream) => {
    const running = [{ launch: 1, name: 'consume', age: t, waitsForStream }];
    reports.take(process, report({ launched: 1, running }), t);
    return schedule.due(t, reports, NOTHING_SEEN, noBar).find(({ running }) => running)?.running;
  };
  expect(runningAt(5, true)).toMatchObject([{ waitsForStream: true }]);
  expect(runningAt(5.2, false)).toMatchObject([{ waitsForStream: false }]);
});

test('any bar of any process that moves is a move, and a redraw is none', () => {
  const bars = new PythonCounts(new PacedValues());
  const movesAfter = (pid, ...counts) => {
    const list = counts.map((n, id) => ({
      id: `${pid}.${id}`,
      ...{ n, kind: 'bar', site: 'a', loops: [], initial: 0, at: 1 },
    }));
    bars.take(JSON.stringify({ pid, parent: 0, bars: list, values: {} }), { t: 1, monotonic: 1 });
    return bars.moves;
  };
  expect([movesAfter(1, 0), movesAfter(1, 0, 0), movesAfter(1, 0, 5)]).toEqual([0, 0, 1]);
  expect([movesAfter(1, 0, 5), movesAfter(2, 7), movesAfter(2, 7)]).toEqual([1, 2, 2]);
});

test('of the stalled runs inside a command, the one with the cause is named', () => {
  const run = (id, seconds, { done = 1, ...stall } = {}) => ({
    ...{ id, name: id, done, total: 9, stillSeconds: seconds },
    stall: { cause: 'host', certain: false, limitSeconds: null, seconds, ...stall },
  });
  const named = (...runs) => stalledRunAmong(runs, 1000)?.id;
  expect(named(run('complete', 500, { done: 9 }))).toBeUndefined();
  expect(named(run('outer', 200), run('inner', 200))).toBe('inner');
  expect(named(run('loop', 200), run('left open', 900))).toBe('loop');
  expect(named(run('kernel', 300, { cause: 'kernel', done: 9 }), run('loop', 200))).toBe('kernel');
  expect(stalledRunAmong([run('dead', 400, { certain: true }), run('loop', 200)], 1000)).toEqual({
    ...{ id: 'dead', name: 'dead', since: 600 },
    ...{ cause: 'host', certain: true, limitSeconds: null },
  });
});
