// The table in docs/stalls.md, on logs that say what the job's threads do.
import { describe, expect, test } from 'vitest';
import { freeze, thaw } from '../../src/core/run/frozen-tracker.ts';
import { History } from '../../src/core/run/history.ts';
import { UNOBSERVED } from '../../src/core/run/tracker.ts';
import { lineOf } from '../../src/core/log/schema.ts';
import { asideOf } from '../../src/core/words/remarks.ts';
import { adviceOnStall, formatLastSeen, formatStillness } from '../../src/core/words/stillness.ts';
import { end, snapshotOf, start, track } from '../support/logs.ts';
import {
  AS_WORKER,
  busy,
  LISTENING,
  LOCKED,
  parts,
  polling,
  process,
  thread,
} from '../support/parts.ts';

const every = (step, from, to, make) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) =>
    make(from + i * step),
  ).flat();

const nothing: (t: number) => Record<string, unknown> = () => ({});

/** A job of one thread, which `facts` describes at each time. */
const doing =
  (facts, more = nothing) =>
  (t) =>
    parts(t, [process([thread(1, { counts: true, ...facts(t) }, 'train.py:20 step')])], more(t));
const spinning = (usualShare) => doing((t) => ({ ...busy(t), usualShare }));
const locked = doing(() => LOCKED);

/** An SDK's run whose count moves `moves` times up to 20 s, and then stands still. */
function run(until, lineAt, { moves = 20, ...fields } = {}) {
  return [
    start({ total: 100, tellsOfFlights: true, ...fields }),
    ...every(1, 1, moves, (done) => ({ t: 20 - moves + done, done })),
    ...every(5, 25, until, (t) => [{ t, done: moves }, lineAt(t)].flat()),
  ];
}

const activity = (t, fields = {}) => ({
  ...{ type: 'activity', t, verdict: 'worked', launched: 100, busySeconds: 1, copiedBytes: 0 },
  ...{ running: [], inFlight: fields.running?.length ?? 0, ...fields },
});

/** A command that has launched 100 times by 20 s. `gpuAt` says what it does from then on. */
function command(until, lineAt, gpuAt = nothing, { bar = 0, ...fields } = {}) {
  const moment = (t, gpu) => [activity(t, gpu), { t, done: gpu.launched ?? 100 }];
  return [
    start({ tellsOfFlights: true, ...fields }),
    ...every(1, 1, 20, (t) => [
      ...moment(t, { launched: 5 * t }),
      ...(t > 20 - bar ? [{ type: 'progress', t, bar: 'b', done: t + bar - 20, total: 100 }] : []),
    ]),
    ...every(5, 25, until, (t) => [...moment(t, gpuAt(t)), lineAt(t)].flat()),
  ];
}

const stateOf = (log, seen = {}) => snapshotOf(log, seen).state;
const wordsOf = (log) => formatStillness(snapshotOf(log));
const launching = (t) => ({ launched: 5 * t });

describe('a job in which any count or value moves is running', () => {
  test.each([
    ['a value', (t) => [{ type: 'value', t, name: 'loss', value: 1 / t }, locked(t)]],
    ['a nested run', (t) => [{ type: 'inner', t }, locked(t)]],
    [
      'a count in another log',
      doing(
        () => LOCKED,
        (t) => ({ movedAt: t - 1 }),
      ),
    ],
  ])('%s', (_, lineAt) => {
    expect(snapshotOf(run(600, lineAt, { stallAfter: 30 }))).toMatchObject({
      state: 'running',
      quiet: null,
    });
  });

  test('but a value that only repeats itself does not move', () => {
    expect(
      stateOf(run(200, (t) => [{ type: 'value', t, name: 'loss', value: 'NaN' }, locked(t)])),
    ).toBe('stalled');
  });

  test('also between the rare lines that tell of it', () => {
    const moving = doing(
      () => LOCKED,
      (t) => ({ movedAt: t }),
    );
    expect(stateOf(run(600, (t) => (t === 50 ? moving(t) : []), { stallAfter: 30 }))).toBe(
      'running',
    );
  });

  test('and a stalled run inside a command does not outvote it', () => {
    const heldUp = () => ({
      hasRuns: true,
      stalledRun: { id: 'a', name: 'val', since: 20, cause: 'host' },
    });
    expect(
      stateOf(
        command(
          200,
          doing(
            () => LOCKED,
            (t) => ({ movedAt: t }),
          ),
          heldUp,
        ),
      ),
    ).toBe('running');
    expect(wordsOf(command(200, locked, heldUp))).toContain(
      'its run “val” is stalled: it is waiting for a lock',
    );
  });
});

describe('a steady count that stands still', () => {
  test('is stalled after half an hour of other computing, unless that prints or launches', () => {
    const printing = doing(
      (t) => ({ ...busy(t), usualShare: 0 }),
      (t) => ({ printedAt: t - (t % 60) }),
    );
    expect(stateOf(run(1800, spinning(0)))).toBe('running');
    expect(snapshotOf(run(1850, spinning(0))).stall).toMatchObject({
      certain: false,
      waitingSeconds: null,
      place: { line: 20 },
    });
    expect(stateOf(run(1850, printing))).toBe('running');
    expect(stateOf(command(1850, spinning(0), launching, { bar: 15 }))).toBe('running');
  });

  test('is not stalled by a moment of computing after half an hour of waiting for input', () => {
    const prompting = doing(() => ({ sleepsIn: 'read', on: ['terminal'] }));
    const lineAt = (t) => (t < 1900 ? prompting(t) : spinning(0)(t));
    expect([1950, 3750].map((t) => stateOf(run(t, lineAt)))).toEqual(['running', 'stalled']);
  });

  test('is not stalled by other work that may be launches, which an SDK does not see', () => {
    const main = (t) => thread(1, { counts: true, ...busy(t), usualShare: 0 }, 'train.py:20 step');
    const driver = thread(2, { name: 'cuda-EvtHandlr', sleepsIn: 'poll' });
    const withCuda = (t) => parts(t, [process([main(t), driver])]);
    expect(stateOf(run(1850, withCuda))).toBe('running');
    expect(stateOf(command(1850, withCuda, nothing, { bar: 15 }))).toBe('stalled');
  });

  test('is running while the job works outside its usual loop, and says at what', () => {
    expect(snapshotOf(run(600, spinning(0)))).toMatchObject({
      state: 'running',
      quiet: { isExplained: true, doing: 'computing', place: { file: 'train.py', line: 20 } },
    });
    expect(wordsOf(run(600, spinning(0)))).toBe('computing at train.py:20 in step (9:40)');
  });

  test('is given time again when the job comes back to its loop', () => {
    const scores = (t) => spinning(t <= 400 ? 0 : 1)(t);
    expect([500, 530].map((t) => stateOf(run(t, scores)))).toEqual(['running', 'stalled']);
  });

  test.each([1, null])(
    'is stalled after 2 minutes in its usual loop (share %s), but is no ground for a kill',
    (share) => {
      expect(stateOf(run(135, spinning(share)))).toBe('running');
      expect(snapshotOf(run(145, spinning(share))).stall).toMatchObject({
        certain: false,
        waitingSeconds: null,
        summary: 'it is computing at train.py:20 in step',
      });
    },
  );

  test('is stalled though launches go on, and at the user’s limit', () => {
    const rejects = (t, fields = {}) =>
      snapshotOf(command(t, spinning(1), launching, { bar: 15, ...fields }));
    expect([rejects(135).state, rejects(145).state]).toEqual(['running', 'stalled']);
    expect(rejects(45, { stallAfter: 30 }).state).toBe('running');
    expect(rejects(55, { stallAfter: 30 }).stall).toMatchObject({ seconds: 35, limitSeconds: 30 });
  });

  test('is not past that limit while other work launches', () => {
    expect(stateOf(command(600, spinning(0), launching, { bar: 15, stallAfter: 30 }))).toBe(
      'running',
    );
  });

  test('is past that limit while a command that never launches only computes', () => {
    const onCpu = (t, bar) =>
      command(t, spinning(0), nothing, { bar, stallAfter: 30 }).map((line) =>
        line.type === 'activity'
          ? { ...line, launched: 0 }
          : line.type
            ? line
            : { ...line, done: 0 },
      );
    expect([45, 60].map((t) => stateOf(onCpu(t, 15)))).toEqual(['running', 'stalled']);
    expect(stateOf(onCpu(600, 0))).toBe('running');
  });

  const retries = (usualShare) =>
    doing(
      (t) => ({ ...polling(t), usualShare }),
      (t) => ({ printedAt: t }),
    );

  test('is stalled by tries that print and sleep', () => {
    expect(stateOf(run(145, retries(1)))).toBe('stalled');
  });

  test('is stalled by such tries outside its usual loop after half an hour', () => {
    expect(stateOf(run(1800, retries(0)))).toBe('running');
    expect(snapshotOf(run(1850, retries(0))).stall).toMatchObject({ waitingSeconds: null });
    expect(stateOf(run(1850, retries(0), { moves: 3 }))).toBe('running');
  });

  test('that is complete, and left open, is no count', () => {
    expect(stateOf(run(600, spinning(1), { total: 20 }))).toBe('running');
  });
});

describe('a job with no count, or one that has moved a few times', () => {
  const transferring = (t) => parts(t, [process([thread(1, { wokeAt: t })], { transferredAt: t })]);
  const printing = doing(polling, (t) => ({ printedAt: t - (t % 60) }));

  test.each([
    ['computes', spinning(1)],
    ['transfers', transferring],
    ['prints', printing],
    ['cannot be seen into', doing(() => ({}))],
  ])('is running while it %s', (_, lineAt) => {
    for (const log of [run(600, lineAt, { moves: 2 }), command(600, lineAt)])
      expect(stateOf(log)).toBe('running');
  });

  test('is running while it launches', () => {
    expect(snapshotOf(command(600, locked, launching, { bar: 2 }))).toMatchObject({
      state: 'running',
      quiet: null,
    });
  });

  test('is running while its writer is silent in a call that uses the CPU', () => {
    const silent = (isBusy) =>
      snapshotOf(run(20, locked, { moves: 2 }), { silentSeconds: 600, isBusy });
    expect(silent(true)).toMatchObject({ state: 'running', quiet: { cause: 'silent' } });
    expect(silent(false).stall).toMatchObject({ cause: 'silent', waitingSeconds: null });
  });
});

describe('a library’s event loop that talks to a server, beside a waiting main thread', () => {
  const IN_LOOP = ['lib/selectors.py select', 'lib/asyncio/base_events.py _run_once'];
  const ON_A_SOCKET = { sleepsIn: 'poll', isTimed: true, on: ['socket'] };
  const JUST_WOKEN = { sleepsIn: 'lock', isTimed: true };
  /** Now and then the loop is caught as it waits for the interpreter's lock. */
  const beside =
    (...called) =>
    (t) =>
      parts(t, [
        process([
          thread(1, { counts: true, ...LOCKED, usualShare: 0 }, ...called, 'train.py:20 step'),
          thread(
            2,
            { isDaemon: true, wokeAt: t, ...(t % 100 ? ON_A_SOCKET : JUST_WOKEN) },
            ...IN_LOOP,
          ),
        ]),
      ]);

  test('may be what a library’s call waits for, so that stalls only after half an hour', () => {
    const inClient = beside('lib/threading.py wait', 'lib/distributed/client.py result');
    expect([995, 1000].map((t) => stateOf(run(t, inClient)))).toEqual(['running', 'running']);
    expect(snapshotOf(run(1995, inClient)).stall).toMatchObject({ waitingSeconds: null });
    expect(stateOf(run(2000, inClient))).toBe('stalled');
  });

  test('is no ground for a kill in a line that misses its work', () => {
    expect(snapshotOf(run(2000, beside())).stall.waitingSeconds).toBeLessThan(10);
  });
});

describe('a wait for the outside', () => {
  test.each([
    ['waiting for a request', LISTENING],
    ['waiting for input', { sleepsIn: 'read', on: ['terminal'] }],
    ['sleeping', { sleepsIn: 'timer', wokeAt: 20 }],
  ])('is never a stall: %s', (words, facts) => {
    const log = run(
      3620,
      doing(() => ({ ...facts, usualShare: 1 })),
    );
    expect(snapshotOf(log)).toMatchObject({ state: 'running', quiet: { waitingSeconds: null } });
    expect(wordsOf(log)).toBe(`${words} at train.py:20 in step (1h 00m)`);
  });

  test('takes in a loop of long sleeps, wherever in one the lines fall', () => {
    const sleeps = doing((t) => ({ sleepsIn: 'timer', wokeAt: t - (t % 30) }));
    expect(stateOf(run(900, (t) => (t < 60 || t % 60 === 0 ? sleeps(t) : [])))).toBe('running');
  });

  test('and one whose every sleep is a new process, as in a shell', () => {
    const sleeps = (t) =>
      parts(t, [
        process([thread(1, { sleepsIn: 'child' })], { name: 'sh' }),
        process([thread(t, { sleepsIn: 'timer' })], {
          name: 'sleep',
          parent: 1,
          seenSince: t - (t % 30),
        }),
      ]);
    expect(stateOf(command(900, (t) => (t < 60 || t % 60 === 0 ? sleeps(t) : [])))).toBe('running');
  });

  test('is still held to the user’s limit', () => {
    expect(
      stateOf(
        run(
          60,
          doing(() => LISTENING),
          { stallAfter: 30 },
        ),
      ),
    ).toBe('stalled');
  });
});

describe('a job in which every part only waits', () => {
  test.each([
    [locked, 125],
    [doing(polling), null],
  ])(
    'is stalled after 2 minutes, and says for how long unless it polls',
    (lineAt, waitingSeconds) => {
      expect(stateOf(command(135, lineAt))).toBe('running');
      expect(snapshotOf(command(145, lineAt)).stall).toMatchObject({
        cause: 'host',
        certain: false,
        waitingSeconds,
      });
    },
  );

  test('has waited only since its workers last worked, though they have gone', () => {
    const main = process([thread(1, LOCKED, 'lib/multiprocessing/pool.py map', 'a.py:3 f')]);
    const maps = (t) =>
      parts(t, [main, ...(t <= 300 ? [process([thread(2, busy(t))], { parent: 1 })] : [])]);
    expect([310, 415, 425].map((t) => stateOf(command(t, maps)))).toEqual([
      'running',
      'running',
      'stalled',
    ]);
  });

  test('is not taken for idle past its last line', () => {
    const log = command(3000, (t) => (t <= 60 ? locked(t) : []));
    expect(snapshotOf(log)).toMatchObject({ state: 'running', quiet: { waitingSeconds: 40 } });
  });

  test('stays stalled when one line catches its polling thread awake', () => {
    const glimpsed = (from) => doing((t) => (t >= from ? { wokeAt: t } : polling(t)));
    expect([200, 195].map((from) => stateOf(command(200, glimpsed(from))))).toEqual([
      'stalled',
      'running',
    ]);
  });

  test.each([
    ['a kernel runs', { running: [{ name: 'k', since: 20 }] }],
    ['its launches cannot be seen', { unseen: 'it is linked statically' }],
  ])('is not, while %s', (_, gpu) => {
    expect(snapshotOf(command(600, locked, () => gpu))).toMatchObject({
      state: 'running',
      quiet: { waitingSeconds: null },
    });
  });

  test('is shaded in its history, and is the same from a bookmark', () => {
    const [history, log] = [new History('id'), run(200, locked)];
    for (const line of log) history.take(lineOf(line));
    expect(history.stalls).toEqual([[20, 200]]);
    const thawed = thaw(freeze(track(log.slice(0, 50))));
    for (const line of log.slice(50)) thawed.take(lineOf(line));
    expect(thawed.snapshot(UNOBSERVED)).toEqual(snapshotOf(log));
  });
});

describe('a kernel that does not tick', () => {
  const syncing = (t, ...others) =>
    parts(t, [
      process([
        thread(1, { ...busy(t), cudaCall: 'cuCtxSynchronize' }, 'train.py:20 step'),
        ...others,
      ]),
    ]);
  const kernel =
    (fields = {}) =>
    () => ({
      running: [
        { name: 'match', since: 20, usualSeconds: 0.1, longestSeconds: 0.1, times: 0, ...fields },
      ],
    });
  const lookedAt =
    (finding, lineAt = syncing) =>
    (t) => [...(t === 50 ? [{ type: 'look', t, finding }] : []), lineAt(t)];

  test.each([0, 4])('has no history after %i launches, and is left for a look', (times) => {
    expect(snapshotOf(command(600, syncing, kernel({ times })))).toMatchObject({
      state: 'running',
      quiet: { cause: 'kernel', kernelSeconds: 580, waitingSeconds: null, place: { line: 20 } },
    });
  });

  test('is stalled past a long history, until a look shows it working', () => {
    const at = (t) => snapshotOf(command(t, lookedAt('works'), kernel({ times: 500 })));
    expect(at(45).stall).toMatchObject({ cause: 'kernel', certain: false, waitingSeconds: null });
    expect(at(130)).toMatchObject({ state: 'running', quiet: { kernelSeconds: 110 } });
    expect(at(130).quiet.summary).toContain('found match working');
  });

  test.each([
    [0.001, 130, 150],
    [1, 1000, 1030],
  ])(
    'that works, and took %d s at most, is stalled again in the end, with no ground for a stop',
    (longestSeconds, before, after) => {
      const at = (t) =>
        snapshotOf(command(t, lookedAt('works'), kernel({ times: 500, longestSeconds })));
      expect(at(before).state).toBe('running');
      expect(at(after).stall).toMatchObject({
        cause: 'kernel',
        certain: false,
        waitingSeconds: null,
        summary: expect.stringContaining('found match working'),
      });
    },
  );

  test('that works keeps no stall from a steady bar that stands still', () => {
    const at = (t) => stateOf(command(t, lookedAt('works'), kernel(), { bar: 15 }));
    expect([at(130), at(150)]).toEqual(['running', 'stalled']);
  });

  test('is a certain stall once a look finds it waiting, and the host only waits for it', () => {
    expect(snapshotOf(command(50, lookedAt('waits'), kernel())).stall).toMatchObject({
      cause: 'kernel',
      certain: true,
    });
  });

  test('is no ground for a stop while a thread waits for the data that would release it', () => {
    const reading = (t) => syncing(t, thread(2, { sleepsIn: 'read', on: ['pipe:7'] }));
    const log = command(2000, lookedAt('waits', reading), kernel({ times: 500 }));
    expect(snapshotOf(log).stall).toMatchObject({ certain: false, waitingSeconds: null });
  });

  test('a finding holds though the look stopped the writer for long, until something moves', () => {
    const looked = [
      ...run(25, () => ({ type: 'flight', t: 25, since: 20, ticks: true })),
      { type: 'pause', t: 55, seconds: 29 },
      { t: 55, done: 20 },
      { type: 'look', t: 26, finding: 'waits' },
      syncing(55),
    ];
    expect(snapshotOf(looked).stall.certain).toBe(true);
    const moved = [...looked, { t: 56, done: 21 }, { t: 90, done: 21 }, syncing(90)];
    expect(snapshotOf(moved).stall.certain).toBe(false);
  });

  test.each([
    ['the host computes', lookedAt('waits', spinning(1)), kernel(), {}],
    [
      'another thread may release it',
      lookedAt('waits', (t) => syncing(t, thread(2, polling(t), 'train.py:9 feed'))),
      kernel(),
      {},
    ],
    ...[{ sleepsIn: 'lock', isTimed: true }, { sleepsIn: 'child' }].map((facts) => [
      `a native thread waits in a ${facts.sleepsIn}, and may then release it`,
      lookedAt('waits', (t) => syncing(t, thread(2, facts))),
      kernel(),
      {},
    ]),
    [
      'a child that the program has forked sleeps, and may then release it',
      lookedAt('waits', (t) => {
        const feeder = process([thread(2, polling(t), 'train.py:9 feed')], { parent: 1 });
        return parts(t, [...syncing(t).processes, feeder]);
      }),
      kernel(),
      {},
    ],
    ['it is a rank’s', lookedAt('waits'), kernel(), { env: { RANK: '0', WORLD_SIZE: '2' } }],
    ['it is a collective', lookedAt('waits'), kernel({ name: 'ncclDevKernel_AllReduce' }), {}],
    [
      'the look was at an earlier launch',
      lookedAt('waits'),
      (t) => kernel({ since: t < 55 ? 20 : 52 })(),
      {},
    ],
  ])('is not certain if %s', (_, lineAt, gpuAt, fields) => {
    expect(snapshotOf(command(60, lineAt, gpuAt, fields))).toMatchObject({
      state: 'running',
      quiet: { certain: false },
    });
  });

  test('is not overdue while it waits for another stream', () => {
    expect(
      snapshotOf(command(600, syncing, kernel({ times: 500, waitsForStream: true }))),
    ).toMatchObject({
      state: 'running',
      quiet: {
        kernelSeconds: null,
        summary: expect.stringContaining('match is waiting for another stream'),
      },
    });
  });

  test('in a collective is stalled, and no ground for a kill', () => {
    expect(
      snapshotOf(command(3000, syncing, kernel({ name: 'ncclDevKernel_AllReduce' }))).stall,
    ).toMatchObject({
      cause: 'peers',
      certain: false,
      waitingSeconds: null,
      kernelSeconds: null,
    });
  });

  test('is not certain once the job has ticked on the host since the look', () => {
    const flight = { type: 'flight', t: 25, since: 20, ticks: false };
    const stuck = run(50, (t) => [flight, ...lookedAt('waits')(t)]);
    expect(snapshotOf(stuck).stall.certain).toBe(true);
    expect(snapshotOf([...stuck, { t: 51, done: 21 }, { t: 52, done: 21 }]).stall).toBeNull();
  });
});

describe('a main thread that has died', () => {
  const outlived =
    (facts, more = nothing) =>
    (t) =>
      parts(
        t,
        [
          process(
            [
              thread(1, { ...LOCKED, hereSince: 20 }, 'lib/threading.py _shutdown'),
              thread(2, { name: 'poll', ...facts(t) }, 'a.py:9 poll'),
            ],
            { diedOf: 'ValueError: bad setting' },
          ),
        ],
        more(t),
      );

  test('is a certain stall, which names the thread that keeps it alive', () => {
    expect(stateOf(command(30, outlived(polling)))).toBe('running');
    expect(
      snapshotOf(command(35, outlived(polling), undefined, { stallAfter: 600 })).stall,
    ).toMatchObject({
      certain: true,
      diedOf: 'ValueError: bad setting',
      summary:
        'its main thread died of ValueError: bad setting, and thread “poll” at a.py:9 in poll keeps it alive',
    });
  });

  test('is placed at the user’s line in its traceback', () => {
    const text = [
      'Traceback (most recent call last):',
      '  File "/p/a.py", line 31, in main',
      '  File "/v/site-packages/b.py", line 2, in check',
      'ValueError: bad setting',
    ].join('\n');
    const { stall } = snapshotOf([...command(35, outlived(polling)), { type: 'traceback', text }]);
    expect(stall.place).toEqual({ file: '/p/a.py', line: 31, function: 'main' });
    expect(stall.summary).toContain('died of ValueError: bad setting (a.py:31 in main)');
  });

  test('is no stall while that thread moves a count', () => {
    const counting = outlived(
      (t) => ({ ...polling(t), counts: true }),
      (t) => ({ movedAt: t - (t % 30) }),
    );
    for (const t of [55, 595]) expect(stateOf(run(t, counting))).toBe('running');
  });

  test('is not certain while that thread computes', () => {
    expect(snapshotOf(command(600, outlived(busy))).stall.certain).toBe(false);
  });

  test('is not certain while that thread awaits a server’s reply', () => {
    const uploads = outlived(() => ({ sleepsIn: 'read', on: ['socket'] }));
    expect(snapshotOf(command(600, uploads)).stall.certain).toBe(false);
  });

  test.each([{ sleepsIn: 'timer' }, { sleepsIn: 'lock', isTimed: true }])(
    'is certain only once a thread in a timed wait has had a turn: %o',
    (wait) => {
      const saver = outlived((t) => ({ ...wait, wokeAt: t < 80 ? 19 : 80 }));
      const certain = [75, 100].map((t) => snapshotOf(command(t, saver)).stall.certain);
      expect(certain).toEqual([false, true]);
    },
  );

  test('is not certain while that thread writes between its waits', () => {
    const writes = (t) => {
      const line = outlived((t) => ({ sleepsIn: 'lock', isTimed: true, wokeAt: t }))(t);
      line.processes[0].transferredAt = Math.min(t, 60);
      return line;
    };
    const certain = [70, 80].map((t) => snapshotOf(command(t, writes)).stall.certain);
    expect(certain).toEqual([false, true]);
  });

  test.each([
    ['curl', [], false],
    ['nvidia-smi', [], true],
    ['python', ['lib/multiprocessing/queues.py get', ...AS_WORKER], true],
  ])('while that thread awaits a command, beside a child %s', (name, stack, certain) => {
    const awaits = (t) => {
      const line = outlived(() => ({ sleepsIn: 'child' }))(t);
      line.processes.push(process([thread(3, LOCKED, ...stack)], { parent: 1, name }));
      return line;
    };
    expect(snapshotOf(command(60, awaits)).stall.certain).toBe(certain);
  });

  const crashed = (parent) =>
    process([thread(8, LOCKED), thread(9, LOCKED, 'b.py:9 poll')], { parent, diedOf: 'OSError' });

  test('is not certain while a process that it started works', () => {
    const uploads = (t) => parts(t, [crashed(0), process([thread(2, busy(t))], { parent: 8 })]);
    expect(snapshotOf(command(600, uploads)).stall.certain).toBe(false);
  });

  test.each([
    ['sleeps', { sleepsIn: 'timer' }, undefined],
    ['waits for a server', { sleepsIn: 'read', on: ['socket'] }, undefined],
    ['polls', polling(60), undefined],
    ['waits for that process', { sleepsIn: 'child', waitsFor: 8 }, true],
  ])('in a side process, of a job that %s', (_, facts, certain) => {
    const beside = (t) =>
      parts(t, [
        process([thread(1, { ...facts, wokeAt: facts.wokeAt && t }, 'a.py:3 f')]),
        crashed(1),
      ]);
    expect(snapshotOf(command(60, beside)).stall?.certain).toBe(certain);
  });

  test.each([true, false])('in a trial whose output a sweep reads (time-out: %s)', (isTimed) => {
    const reads = thread(1, { sleepsIn: 'poll', isTimed, on: ['pipe:7'] }, 'a.py:3 f');
    const sweep = (t) =>
      parts(t, [process([reads], { pipes: ['pipe:7:r'] }), { ...crashed(1), pipes: ['pipe:7:w'] }]);
    expect(snapshotOf(command(60, sweep)).stall).toMatchObject({
      certain: !isTimed,
      summary: expect.stringContaining('the main thread of process 8 died'),
    });
  });

  test('is certain beside a tee, and though its monitor’s commands use the CPU', () => {
    const piped = (t) =>
      parts(t, [
        process([thread(1, { sleepsIn: 'child' })], { name: 'sh' }),
        {
          ...crashed(1),
          threads: [thread(8, LOCKED), thread(9, polling(t), 'b.py:9 poll')],
          childrenBusyAt: t,
          pipes: ['pipe:7:w'],
        },
        process([thread(2, { sleepsIn: 'read', on: ['pipe:7'] })], {
          ...{ parent: 1, name: 'tee', pipes: ['pipe:7:r'] },
        }),
      ]);
    expect(snapshotOf(command(60, piped)).stall.certain).toBe(true);
  });

  const sweepWith = (other) => (t) =>
    parts(t, [
      process([thread(1, { sleepsIn: 'child' })], { name: 'sh' }),
      crashed(1),
      process([thread(2, other(t), 'a.py:3 f')], { parent: 1 }),
    ]);

  test('in one run of a sweep waits for the others, and names its process', () => {
    const sweep = sweepWith(polling);
    expect(stateOf(command(60, sweep))).toBe('running');
    expect(wordsOf(command(200, sweep))).toContain('the main thread of process 8 died');
  });

  test('in one run does not make its command certain while another program works', () => {
    const sweep = sweepWith(busy);
    const heldUp = () => ({
      hasRuns: true,
      stalledRun: { id: 'a', name: 'seed 1', since: 20, cause: 'host', certain: true },
    });
    expect(snapshotOf(command(60, sweep, heldUp)).stall.certain).toBe(false);
  });
});

describe('a new wait for a worker that computes', () => {
  const IN_POOL = 'lib/multiprocessing/pool.py get';
  const pool =
    ({ usualShare = 1, resultAt = () => 20 } = {}) =>
    (t) =>
      parts(t, [
        process([
          thread(
            1,
            { counts: true, ...LOCKED, hereSince: 20, usualShare: 0 },
            IN_POOL,
            'a.py:9 main',
          ),
          thread(2, { isDaemon: true, ...LOCKED, wokeAt: resultAt(t) }, IN_POOL),
        ]),
        process([thread(3, { ...busy(t), usualShare }, 'a.py:4 load')], { parent: 1 }),
      ]);

  test('is a stall if the worker is in its usual loop, and delivers nothing', () => {
    expect(snapshotOf(run(200, pool())).stall.place.line).toBe(4);
  });

  test.each([{ usualShare: 0 }, { resultAt: (t) => t }])('is otherwise work: %o', (facts) => {
    expect(stateOf(run(600, pool(facts)))).toBe('running');
  });
});

describe('a loop that sleeps', () => {
  const beside = (facts) => (t) =>
    parts(t, [
      process([
        thread(1, { counts: true, ...LOCKED, usualShare: 0 }, 'train.py:20 step'),
        thread(2, { ...polling(t), ...facts }, 'train.py:9 loop'),
      ]),
    ]);

  test.each([
    ['the job’s own thread', doing(polling)],
    ['a daemon in its usual loop', beside({ isDaemon: true, usualShare: 1 })],
    ['a daemon that has no usual loop', beside({ isDaemon: true })],
  ])('may be light work in %s, and so is no ground for a stop', (_, lineAt) => {
    expect(snapshotOf(run(3000, lineAt)).stall).toMatchObject({ waitingSeconds: null });
  });

  const slowly = (facts) => (t) => beside({ ...facts, usualShare: 1, wokeAt: t - (t % 30) })(t);

  test.each([true, false])('hides no new wait if it ran all along (daemon: %s)', (isDaemon) => {
    expect(snapshotOf(run(3000, slowly({ isDaemon }))).stall.place.line).toBe(20);
  });

  test('explains a wait that was always part of the job’s loop', () => {
    const pool = (t) => {
      const line = slowly({})(t);
      line.processes[0].threads[0].usualShare = 1;
      return line;
    };
    expect(stateOf(run(3000, pool))).toBe('running');
  });
});

test('a print from any thread starts the time to a stop again', () => {
  const printing = doing(
    () => LOCKED,
    (t) => ({ printedAt: t - (t % 20) }),
  );
  expect(snapshotOf(run(3005, printing)).stall.waitingSeconds).toBe(5);
});

test('a circle of waits is a certain stall once it has lasted', () => {
  const circle = (t) =>
    parts(t, [
      process([thread(1, { ...LOCKED, waitsFor: 2 }), thread(2, { ...LOCKED, waitsFor: 1 })]),
    ]);
  expect([25, 35].map((t) => snapshotOf(command(t, circle)).stall?.certain)).toEqual([
    undefined,
    true,
  ]);
});

describe('a circle that a time-out can end', () => {
  const under =
    (wrappers, facts, ...others) =>
    (t) =>
      parts(t, [
        ...wrappers.map((name, i) =>
          process([thread(i + 1, { sleepsIn: 'child', waitsFor: i + 2 })], { name, parent: i }),
        ),
        process(
          [
            thread(wrappers.length + 1, { ...LOCKED, waitsFor: 9, counts: true }),
            thread(9, { ...LOCKED, waitsFor: wrappers.length + 1 }),
            ...others,
          ],
          { parent: wrappers.length, ...facts },
        ),
      ]);
  const stallOf = (...job) => snapshotOf(command(200, under(...job), nothing, { bar: 15 })).stall;

  test('is not certain, if the program has an alarm or a script goes on after it', () => {
    expect(stallOf([], { catchesAlarm: true })).toMatchObject({ certain: false });
    expect(stallOf(['bash', 'timeout'], {})).toMatchObject({ certain: false });
  });

  test.each([
    [null, false],
    ['jemalloc_bg_thd', true],
  ])('beside a native thread named %s in a timed wait', (name, certain) => {
    const watchdog = thread(7, { name, sleepsIn: 'lock', isTimed: true });
    expect(stallOf([], {}, watchdog)).toMatchObject({ certain });
  });

  test('is certain if that only ends the whole command', () => {
    expect(stallOf(['timeout', 'bash'], {})).toMatchObject({ certain: true });
  });
});

test.each([
  ['queues at a file lock', { sleepsIn: 'file-lock', peer: '/tmp/gpu0.lock' }],
  ['watches a file', { sleepsIn: 'read', on: ['other'] }],
])('a job that %s is stalled, and no ground for a stop', (_, wait) => {
  const queues = doing(() => wait);
  expect(snapshotOf(command(3000, queues)).stall).toMatchObject({ waitingSeconds: null });
});

describe('words', () => {
  test('say where a killed or lost run last was', () => {
    const [log, words] = [
      run(60, locked),
      'when last seen, at 1:00, it was waiting for a lock or an event at train.py:20 in step',
    ];
    expect(formatLastSeen(snapshotOf([...log, end(61, 20, 'failed')]))).toBe(words);
    expect(formatLastSeen(snapshotOf(log, { lost: true }))).toBe(words);
    expect(snapshotOf([...log, end(61, 20)]).lastSeen).toBeNull();
  });

  test('put the user’s line first in a row, which is cut short', () => {
    const log = run(200, locked);
    expect(asideOf(snapshotOf(log))).toBe(
      'train.py:20: waiting for a lock or an event; no progress for 3:00',
    );
    expect(asideOf(snapshotOf(log, { lost: true }))).toBe('last seen at train.py:20 in step');
  });

  test('do not give a line from before a call that holds Python’s lock as its place', () => {
    const held = (t) =>
      parts(t, [process([thread(1, LOCKED, 'train.py:20 step')], { framesFrom: 20 })]);
    expect(snapshotOf(command(200, held)).stall).toMatchObject({
      place: null,
      summary: 'it is in a call that holds Python’s lock, somewhere after train.py:20 in step',
    });
  });

  test('keep the cause and the block after a Force stop', () => {
    const stall = {
      seconds: 12,
      summary: 'a kernel is still running',
      stuckBlocks: { count: 1, blocks: [17], grid: [64, 1, 1] },
    };
    const stopped = snapshotOf([start(), end(15, 63, 'cancelled', { stall })]);
    expect(formatLastSeen(stopped)).toBe('stopped in a stall of 0:12: block 17 has not finished');
  });

  test('give a second stall its own line', () => {
    const second = (t) => parts(t, [process([thread(1, LOCKED, 'train.py:44 save')])]);
    const again = [...run(200, locked), { t: 201, done: 21 }, { t: 205, done: 21 }];
    expect(snapshotOf(again).quiet?.place ?? null).toBeNull();
    const later = every(50, 250, 900, (t) => [{ t, done: 21 }, second(t)]);
    expect(snapshotOf([...again, ...later]).stall.place.line).toBe(44);
  });

  test('do not blame the GPU for a lock file, while it waits or afterwards', () => {
    const noGpu = (lineAt) => command(200, lineAt, () => ({ verdict: 'no-gpu' }));
    const onLock = noGpu(doing(() => ({ sleepsIn: 'file-lock', peer: '/tmp/build.lock' })));
    expect(wordsOf(onLock)).toContain('waiting for the lock on /tmp/build.lock');
    for (const log of [onLock, [...onLock, end(201, 0, 'failed')]])
      expect(snapshotOf(log).activity.hint).toBeNull();
    expect(snapshotOf(noGpu(spinning(null))).activity.hint).toContain('CUDA_VISIBLE_DEVICES');
  });

  test('give no advice that the evidence does not bear out', () => {
    expect(adviceOnStall(snapshotOf(run(200, () => [])))).toBe('');
    const blocks = {
      type: 'blocks',
      t: 25,
      done: 20,
      grid: [21, 1, 1],
      finished: 20,
      cells: 'i',
      unfinished: [17],
    };
    expect(adviceOnStall(snapshotOf(run(25, () => blocks, { stallAfter: 3 })))).toMatch(
      /^Look for a barrier/,
    );
  });
});

describe('a job that polls outside its usual loop, beside a daemon thread', () => {
  const every20 = (t) => t - (t % 20);
  const job = (wokeAt, printedAt) => (t) =>
    parts(
      t,
      [
        process([
          thread(1, { counts: true, ...polling(t), usualShare: 0 }, 'a.py:9 main'),
          thread(2, { isDaemon: true, ...polling(wokeAt(t)) }, 'a.py:4 heartbeat'),
        ]),
      ],
      { printedAt: printedAt(t) },
    );

  test.each([200, 205, 215])('is stalled at %i s if that thread prints', (t) => {
    expect(snapshotOf(run(t, job(every20, every20))).stall.doing).toBe('polling');
  });

  test.each([
    ['wakes all the time', job((t) => t, every20)],
    ['wakes at some of its prints', job(every20, (t) => t)],
  ])('is running if it prints itself, and that thread %s', (_, lineAt) => {
    for (const t of [200, 205, 215]) expect(stateOf(run(t, lineAt))).toBe('running');
  });
});

describe('a command whose ranks wait for each other', () => {
  const inCall = ['lib/torch/distributed/distributed_c10d.py recv', 'a.py:12 main'];
  const rank = (id, ranks, ...others) =>
    process([thread(id, LOCKED, ...inCall), ...others], { parent: 1, ranks });
  const of = (count, ...indexes) => ({ indexes, count });
  const shell = process([thread(1, { sleepsIn: 'child' })]);

  test.each([
    ['all are in view', () => [rank(2, of(2, 0)), rank(3, of(2, 1))], 180],
    ['some are merged', () => [rank(2, of(3, 0)), rank(3, of(3, 1, 2))], 180],
    ['one is elsewhere', () => [rank(2, of(3, 0)), rank(3, of(3, 1))], null],
    ['two have one number', () => [rank(2, of(2, 0)), rank(3, of(2, 0))], null],
    ['their number is unknown', () => [rank(2, null), rank(3, null)], null],
    [
      'one has a thread at work',
      (t) => [rank(2, of(2, 0)), rank(3, of(2, 1), thread(4, busy(t)))],
      null,
    ],
  ])('is known to only wait, or not, when %s', (_, ranksAt, waitingSeconds) => {
    const log = command(200, (t) => parts(t, [shell, ...ranksAt(t)]));
    expect(snapshotOf(log).stall).toMatchObject({ certain: false, waitingSeconds });
  });
});

test('a line is not given the wait of a thread in another process', () => {
  const feeding = { sleepsIn: 'write', on: ['pipe:1'], name: 'feeder' };
  const joined = (t) =>
    parts(t, [
      process([thread(1, { sleepsIn: 'child', waitsFor: 2 }, 'a.py:6 main')]),
      process(
        [
          thread(2, { ...LOCKED, waitsFor: 3 }),
          thread(3, feeding, 'lib/multiprocessing/queues.py _feed'),
        ],
        { parent: 1 },
      ),
    ]);
  expect(snapshotOf(command(200, joined)).stall.summary).toBe(
    'it is waiting for a child process at a.py:6 in main, and thread “feeder” of process 2 is waiting to write to a full queue',
  );
});

test('a job that hangs soon after a long start-up says so, and shows no rate', () => {
  const log = [
    start({ total: 100, tellsOfFlights: true }),
    { t: 1, done: 0 },
    ...every(1, 1, 30, (done) => ({ t: 50 + done / 10, done })),
    ...every(5, 55, 70, (t) => [{ t, done: 30 }, locked(t)]),
  ];
  expect(snapshotOf(log)).toMatchObject({ rate: null, quiet: { seconds: 17, doing: 'lock' } });
});

describe('a rank that computes after a few steps', () => {
  const env = { RANK: '0', WORLD_SIZE: '2' };

  test('is running while its usual loop is not known, until 30 minutes have passed', () => {
    expect(stateOf(run(300, spinning(null), { env }))).toBe('running');
    expect(stateOf(run(1900, spinning(null), { env }))).toBe('stalled');
  });

  test('is stalled if it is known to be in that loop', () => {
    expect(stateOf(run(300, spinning(1), { env }))).toBe('stalled');
  });
});

test('a rank’s wait in a collective is told of, however long its usual waits are', () => {
  const communicators = [{ id: 'all', rank: 0, size: 2, collectives: [5, 5, 4] }];
  const standing = { doing: 'ranks', since: 100, isParked: true };
  const log = [
    start({ tellsOfFlights: true, env: { RANK: '0', WORLD_SIZE: '2' } }),
    ...every(1, 1, 106, (t) => {
      const done = Math.min(2, Math.floor(t / 50));
      return [activity(t, { launched: done }), { t, done }];
    }),
  ];
  const ranks = [{ index: 0, callsSince: 100, standing, communicators }];
  expect(snapshotOf(log).quiet).toBeNull();
  expect(snapshotOf([...log, { type: 'ranks', t: 106, count: 2, ranks }]).quiet.cause).toBe(
    'peers',
  );
});
