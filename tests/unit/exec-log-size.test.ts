// A whole day of a command's log, on a clock that is passed in.
import { expect, test } from 'vitest';
import { partsLine } from '../../src/core/log/parts-schema.ts';
import { HEARTBEAT_SECONDS, MOST_PARTS_SECONDS } from '../../src/core/log/protocol.ts';
import { CountLines } from '../../src/exec/count/count-lines.ts';
import { PacedValues } from '../../src/exec/count/paced-values.ts';
import { ReportTotals } from '../../src/exec/gpu/report-totals.ts';
import { IdleRecorder } from '../../src/exec/idle/idle-recorder.ts';
import { MemoryRecorder } from '../../src/exec/idle/memory-recorder.ts';
import { bytesOf } from '../../src/exec/log/log-queue.ts';
import { fitted } from '../../src/exec/parts/fit.ts';
import { PartsSchedule } from '../../src/exec/parts/parts-schedule.ts';
import { LogSchedule } from '../../src/exec/record/log-schedule.ts';
import { kernelName, noBar, NOTHING_SEEN, report } from '../support/reports.ts';

const DAY = 86_400;
/** Shorter steps would make the test slow. The samples between two steps are added as heartbeats. */
const STEP = 5.001;

const LIBRARY = '/home/someone/.venv/lib/python3.12/site-packages/torch/utils/data/dataloader.py';
const frames = (line) =>
  Array.from({ length: 12 }, (_, i) => ({
    file: LIBRARY,
    line,
    function: '_try_get_data',
    isOwn: i > 9,
  }));
/** A trainer and 16 workers, of which no two are alike. */
const { processes } = partsLine.parse({
  t: 0,
  processes: Array.from({ length: 17 }, (_, i) => ({
    ...{ pid: 100_000 + i, parent: i ? 100_000 : 1, name: 'python', seenSince: 1.5, busyAt: 9.5 },
    threads: [0, 100].map((more) => ({
      ...{ id: 100_000 + i + more, counts: i + more === 0, sleepsIn: 'lock', wokeAt: 12_345.6 },
      frames: frames(i),
    })),
  })),
});

/** Six deep lines share the idle time, whose share swings with each minute, and the memory never rests. */
function usageLines(t, idle, memory) {
  const file = `/home/someone/projects/a-long-name/src/training/loop.py`;
  const mark = t % 120 < 60 ? 'nothing' : 'busy';
  for (const line of t % 20 < STEP ? [1, 2, 3, 4, 5, 6] : []) {
    const position = { place: { file, line, function: 'train_one_epoch' }, doing: 'saving' };
    const parts = [
      { position, mark, weight: 167, launches: 0, waits: 0, workers: null, foundAt: 0 },
    ];
    idle.take(Math.round(t * 50), { parts, hasLaunched: true, hasMoved: false, steps: 1 });
  }
  const card = { uuid: 'a', heldBytes: Math.round(7e10 + t), freeBytes: 1e10, capBytes: null };
  return [...idle.due(t, 'routine'), ...memory.due(t, [card], false)];
}

/** `isMoving` is of the job's bar. Each of its `streams` runs kernels of `kernelSeconds`. */
function dayOf({ isMoving, kernelSeconds, streams }) {
  const [reports, process, values] = [new ReportTotals(), {}, new PacedValues()];
  const [schedule, parts, bars] = [new LogSchedule(), new PartsSchedule(null), new CountLines()];
  const kernels = Array.from({ length: 20 }, (_, i) => ({ name: kernelName(i), seconds: 1 }));
  // Merging the tables of all those reports would take most of the test's time.
  reports.table = () => ({ kernels, failures: [] });
  const [idle, memory] = [new IdleRecorder(), new MemoryRecorder()];
  const fits = new Map();
  let [bytes, steps, countedAt, partsAt, longestGap] = [0, 0, 0, 0, 0];
  for (let step = 1; step * STEP <= DAY; step++) {
    const t = Number((step * STEP).toFixed(3));
    const running = Array.from({ length: streams }, (_, stream) => {
      const begun = t + (stream * Math.min(kernelSeconds, 60)) / streams;
      const launch = streams * Math.floor(begun / kernelSeconds) + stream;
      return { launch, name: kernels[stream].name, age: begun % kernelSeconds, grid: [9, 9, 1] };
    });
    const finished = running.reduce((sum, { launch }) => sum + Math.floor(launch / streams), 0);
    kernels[0].launches = finished;
    reports.take(process, report({ launched: finished + 1, finished, busySeconds: t, running }), t);
    if (isMoving(t)) [steps, countedAt] = [steps + 1, t];
    if (isMoving(t) && step % 2 === 0) {
      for (const [name, value] of Object.entries({ loss: 1 / t, lr: t / 7, acc: t / 3 }))
        values.take(name, value);
      bars.take({
        ...{ id: '100000.1', site: 'a', source: 'fit', name: 'Training', unit: 'steps' },
        ...{ done: steps, total: 1e6, initial: 0, began: 12.34, movedAt: t, epoch: 12, epochs: 90 },
      });
    }
    const lines = [
      ...schedule.due(t, reports, NOTHING_SEEN, noBar),
      ...bars.due(t, false),
      ...values.due(t, false),
      ...usageLines(t, idle, memory),
    ];
    for (const line of lines) if (line.type && line.type !== 'pause') bytes += bytesOf(line);
    bytes += (STEP / HEARTBEAT_SECONDS) * `{"t":${t},"done":${finished}}\n`.length;

    const signs = {
      countedAt,
      movedAt: countedAt,
      workedAt: t,
      printedAt: null,
      fate: '',
      wait: '',
    };
    if (t - countedAt > MOST_PARTS_SECONDS) longestGap = Math.max(longestGap, t - partsAt);
    if (!parts.isDue(t, signs)) continue;
    const room = Math.floor(parts.room / 100) * 100;
    if (!fits.has(room))
      fits.set(room, bytesOf(fitted({ t: DAY - 0.001, movedAt: DAY, processes }, room)));
    parts.wrote(t, signs, fits.get(room));
    [bytes, partsAt] = [bytes + fits.get(room), t];
  }
  return { bytes, longestGap };
}

test.each([
  [
    'moves and pauses by turns',
    { isMoving: (t) => t % 150 < 80, kernelSeconds: 0.001, streams: 1 },
  ],
  ['runs long kernels on 8 streams', { isMoving: () => true, kernelSeconds: 45, streams: 8 }],
  ['hangs in 8 kernels', { isMoving: (t) => t < 60, kernelSeconds: 2 * DAY, streams: 8 }],
])('a day of a job that %s leaves under 10 MB, and fresh evidence of each standstill', (_, job) => {
  const { bytes, longestGap } = dayOf(job);

  expect(bytes).toBeLessThan(10e6);
  expect(longestGap).toBeLessThan(MOST_PARTS_SECONDS + 2 * STEP);
});
