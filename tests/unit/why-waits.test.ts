// What `why` makes of a job's waits, and when it lets a debugger in. The parts lines are made up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isFromBeforeStall } from '../../src/core/why/age.ts';
import { decideOnLook, lookInSteps } from '../../src/core/why/inside.ts';
import { withLastSeen } from '../../src/core/why/last-seen.ts';
import { whyOf } from '../../src/core/why/why.ts';
import { ROOT } from '../support/scratch.ts';

const own = (line) => [{ file: '/me/train.py', line, function: 'step', isOwn: true }];
const IN_SYNC = { id: 10, busyAt: 100, cudaCall: 'cuCtxSynchronize' };
const BUSY = { id: 10, busyAt: 100 };
const UNDER_EXEC = ['@@ runs 10 spin', '@@ waits 10 cuCtxSynchronize'];
const PYTHON = '@@ places 0\nThread 10: "MainThread"\n  own step (/me/train.py:5)';

function transcriptOf(threads, known = UNDER_EXEC, rest = '@@ cuda ready') {
  const parts = { t: 100, processes: [{ pid: 10, name: 'job', seenSince: 0, threads }] };
  return [
    '@@ look 1 2027-01-01T00:01:40Z node1\n@@ finding none',
    `@@ parts ${JSON.stringify(parts)}`,
    ...known,
    '@@ process 10 1 R\n@@ command job',
    rest,
  ].join('\n');
}

const inKernel = { cause: 'kernel', seconds: 40, kernelSeconds: 40 };
const runThat = (fields) => ({
  stall: null,
  quiet: null,
  rank: null,
  done: 0,
  total: 9,
  ...fields,
});
const [QUIET, STALLED] = [runThat({ quiet: inKernel }), runThat({ stall: inKernel })];
const pythonAt = (text) => `${PYTHON}\n@@ cuda ready\n@@ source 5 /me/train.py\n ${text}`;
const inOneCall = [{ ...BUSY, hereSince: 80 }];

describe('a debugger', () => {
  test.each([
    ['on a first launch, while the host waits for it', transcriptOf([IN_SYNC]), QUIET],
    [
      'beside threads that listen or wait for a lock',
      transcriptOf([IN_SYNC, { id: 11, sleepsIn: 'poll' }, { id: 12, sleepsIn: 'lock' }]),
      QUIET,
    ],
    [
      'beside a sleeping thread that a well-known kernel has never needed',
      transcriptOf([IN_SYNC, { id: 11, sleepsIn: 'timer' }], [...UNDER_EXEC, '@@ feeders 10 10']),
      STALLED,
    ],
    [
      'beside a sleeping thread and PyTorch’s idle one for backward passes',
      transcriptOf(
        [
          IN_SYNC,
          { id: 11, sleepsIn: 'timer' },
          { id: 12, name: 'pt_autograd_0', sleepsIn: 'lock' },
        ],
        [...UNDER_EXEC, '@@ feeders 10 10 12'],
      ),
      STALLED,
    ],
    [
      'beside the driver’s own thread, caught awake',
      transcriptOf([IN_SYNC, { id: 11, name: 'cuda-EvtHandlr', wokeAt: 100 }]),
      QUIET,
    ],
    ['with the C++ SDK, at a stall', transcriptOf([BUSY], []), STALLED],
    [
      'with the Python SDK, at a line that waits for the GPU',
      transcriptOf(inOneCall, [], pythonAt('torch.cuda.synchronize()')),
      QUIET,
    ],
    [
      'for the stacks of a stalled native program with no kernel',
      transcriptOf([{ id: 10, sleepsIn: 'read', on: ['pipe:1'] }], ['@@ idle 10']),
      runThat({ stall: { cause: 'host', seconds: 200, kernelSeconds: null } }),
    ],
  ])('is attached %s', (_, transcript, run) => {
    expect(decideOnLook(transcript, run)).toEqual({
      goesInside: true,
      needsForce: false,
      gaps: [],
    });
  });

  test.each([
    ['is calling CUDA', transcriptOf([IN_SYNC], [...UNDER_EXEC, '@@ calls 10'])],
    ['thread 11 is at work', transcriptOf([IN_SYNC, { id: 11, busyAt: 100 }])],
    ['thread 11 is at work', transcriptOf([IN_SYNC, { id: 11 }])],
    ['is at work', transcriptOf([IN_SYNC, { id: 11, name: 'cuda-EvtHandlr', busyAt: 100 }])],
    ['may be what the kernel waits for', transcriptOf([IN_SYNC, { id: 11, sleepsIn: 'timer' }])],
    [
      'may be what the kernel waits for',
      transcriptOf(
        [IN_SYNC, { id: 11, sleepsIn: 'timer' }],
        [...UNDER_EXEC, '@@ feeders 10 10 11'],
      ),
    ],
    [
      'thread 11 is waiting for input, and may be what',
      transcriptOf(
        [
          IN_SYNC,
          { id: 11, sleepsIn: 'read', on: ['terminal'] },
          { id: 12, name: 'uploader', sleepsIn: 'lock' },
        ],
        [...UNDER_EXEC, '@@ feeders 10 10 12'],
      ),
    ],
    [
      'is waiting for input, and may be what',
      transcriptOf([{ id: 10, sleepsIn: 'read', on: ['terminal'] }], ['@@ runs 10 spin']),
    ],
    [
      'process 20 is calling CUDA',
      transcriptOf(
        [IN_SYNC],
        [...UNDER_EXEC, '@@ idle 20', '@@ calls 20'],
        `@@ cuda ready\n@@ process 20 10 R\n${pythonAt('step()')}`,
      ),
    ],
    ...[{ sleepsIn: 'lock', isTimed: true }, { sleepsIn: 'child' }].map((facts) => [
      'may be what the kernel waits for',
      transcriptOf([IN_SYNC, { id: 11, ...facts }]),
    ]),
    ['several streams', transcriptOf([IN_SYNC], [...UNDER_EXEC, '@@ runs 10 produce'])],
    [
      'has run for under 30 s',
      transcriptOf(inOneCall, [], pythonAt('torch.cuda.synchronize()')),
      runThat({ quiet: { ...inKernel, kernelSeconds: 5 } }),
    ],
    [
      'is at work',
      transcriptOf([BUSY], []),
      runThat({ stall: { cause: 'host', seconds: 200, kernelSeconds: null } }),
    ],
    ['is a collective', transcriptOf([IN_SYNC], ['@@ runs 10 ncclDevKernel_AllReduce'])],
    ['NCCL’s threads', transcriptOf(inOneCall, [], `@@ nccl\n${pythonAt('loss.item()')}`)],
    ['is at work', transcriptOf([BUSY], [])],
    ['is at work', transcriptOf(inOneCall, [], pythonAt('while not event.query(): pass'))],
    ['nothing tells', transcriptOf([IN_SYNC]).replace('@@ parts {', '@@ parts ')],
  ])('is kept out, since: %s (%#)', (words, transcript, run = QUIET) => {
    const { gaps, ...decision } = decideOnLook(transcript, run);
    expect(decision).toEqual({ goesInside: false, needsForce: true });
    expect(gaps).toEqual([expect.stringMatching(new RegExp(`${words}.*--force" takes the risk`))]);
  });

  test.each([
    ['a run that moves', transcriptOf([IN_SYNC]), runThat({})],
    [
      'a young kernel',
      transcriptOf([IN_SYNC]),
      runThat({ quiet: { ...inKernel, kernelSeconds: 1 } }),
    ],
    ['a process with no CUDA', transcriptOf([BUSY], [], ''), STALLED],
    ['Python with no kernel', transcriptOf([BUSY], ['@@ idle 10'], pythonAt('x')), STALLED],
  ])('is of no use to %s, and nothing is said of it', (_, transcript, run) => {
    expect(decideOnLook(transcript, run)).toEqual({
      goesInside: false,
      needsForce: false,
      gaps: [],
    });
  });

  test('that is not installed is named, and --force is not', () => {
    expect(decideOnLook(transcriptOf([BUSY], [], '@@ cuda no-debugger'), QUIET)).toMatchObject({
      needsForce: false,
      gaps: [expect.stringContaining('install cuda-gdb')],
    });
  });

  test.each([
    ['comes second where it is safe', [IN_SYNC], false, [false, true]],
    ['never comes where it is not', [BUSY, { id: 11, busyAt: 100 }], false, [false]],
    ['comes at once with --force', [BUSY, { id: 11, busyAt: 100 }], true, [true]],
  ])('%s', async (_, threads, force, expected) => {
    const asked = [];
    const ask = async (isThorough) => (asked.push(isThorough), transcriptOf(threads));
    await lookInSteps(ask, () => QUIET, force);
    expect(asked).toEqual(expected);
  });
});

describe('the first sentence', () => {
  const summaryOf = (transcript, run?) => whyOf([{ transcript, run }]).summary;

  test('names the kernel that the user’s line waits for', () => {
    expect(summaryOf(transcriptOf([{ ...IN_SYNC, frames: own(5) }]))).toBe(
      'It is waiting in cuCtxSynchronize at train.py:5 in step, while the kernel spin runs.',
    );
  });

  test('names the caller of a CUDA call in a program with no lines, and not the driver', () => {
    const stack = ['clock_gettime', 'cuCtxSynchronize', 'solve', 'main']
      .map((name, level) => `#${level}  0x00007f00 in ${name} ()`)
      .join('\n');
    const debugged = `@@ cuda ready\n@@ debugger\n@@ host\nThread 1 (LWP 10 "job"):\n${stack}`;
    expect(summaryOf(transcriptOf([IN_SYNC], UNDER_EXEC, debugged))).toBe(
      'It is waiting in cuCtxSynchronize in solve, while the kernel spin runs.',
    );
  });

  test('does not claim to know what a busy thread does beside an SDK’s kernel', () => {
    expect(summaryOf(transcriptOf([BUSY], []), QUIET)).toBe(
      'It is computing, or waiting for a kernel that still runs.',
    );
  });

  test('allows that a native thread sleeps on a lock for an SDK’s kernel', () => {
    const asleep = { id: 10, sleepsIn: 'lock', isTimed: false };
    expect(summaryOf(transcriptOf([asleep], []), QUIET)).toBe(
      'It is waiting for a lock or an event, or for a kernel that still runs.',
    );
  });

  test('has the line at which a main thread died', () => {
    const threads = [{ id: 10 }, { id: 11, name: 'writer', sleepsIn: 'lock', frames: own(5) }];
    const transcript = transcriptOf(threads, [], '').replace('"name":"job"', '"diedOf":"Oops",$&');
    const traceback = 'Traceback:\n  File "/me/train.py", line 10, in fit\nOops';
    expect(whyOf([{ transcript }], [], { traceback }).summary).toContain(
      'died of Oops (train.py:10 in fit), and thread “writer”',
    );
  });

  // A recording, to which the lines that judge the registers are added by hand.
  const recording = readFileSync(join(ROOT, 'tests/fixtures/why/barrier-in-a-graph.why'), 'utf8');
  test.each([
    ['waits', 'repeats', 'The kernel stage only waits: block 77 spins at'],
    ['works', 'changes', 'The kernel stage is working, as far as can be told: block 77 loops at'],
    ['none', 'unsure', 'In stage, block 77 loops at'],
  ])('calls a loop a spin only if it is one: %s', (finding, state, words) => {
    const transcript = recording
      .replace('\n', `\n@@ finding ${finding}\n`)
      .replace('@@ debugger', '@@ cuda ready\n@@ debugger')
      .replace('@@ detach', `@@ state 0 0xa0 ${state}\n@@ found ${finding}\n@@ detach`);
    const { summary, gaps } = whyOf([{ transcript }]);
    expect([summary, gaps.length]).toEqual([
      `${words} hanging_kernels.cuh:52.`,
      +(finding === 'none'),
    ]);
  });
});

test('a worker whose task has a thread of its own is not folded into the idle ones', () => {
  const processOf = (pid, ...lines) =>
    [
      `@@ process ${pid} 1 S`,
      '@@ command python',
      '@@ places 0',
      `Thread ${pid}: "MainThread"`,
      ...lines,
    ].join('\n');
  const SERVING = '  lib select (/lib/selectors.py:468)';
  const transcript = [
    '@@ look 1 2027-01-01T00:01:40Z node1',
    processOf(10, SERVING),
    processOf(20, SERVING, 'Thread 21: "tasks"', '  own fit (/me/train.py:5)'),
    processOf(30, '  lib main (/lib/resource_tracker.py:252)', '  own <module> (<string>:1)'),
  ].join('\n');
  const shown = whyOf([{ transcript }]).places.filter(({ isAside }) => !isAside);
  expect(shown.map(({ pids }) => pids)).toEqual([[20]]);
});

describe('an answer from 100 s into a run', () => {
  const why = whyOf([{ transcript: transcriptOf([{ ...BUSY, frames: own(5) }], [], '') }]);
  const startedAt = '2027-01-01T00:00:00.000Z';

  test.each([
    [300, 250, false],
    [300, 200, false],
    [300, 150, true],
  ])('at %d s, stalled for %d s, is from before that stall: %s', (elapsedSeconds, seconds, is) => {
    expect(isFromBeforeStall(why, { startedAt, elapsedSeconds, stall: { seconds } })).toBe(is);
  });

  test.each([
    [110, 9, why.summary],
    [4000, 5, why.summary],
    [
      4000,
      9,
      expect.stringMatching(/^It was saving, 1h 06m into the run\. The rest is from 1h 05m/),
    ],
  ])(
    'leads, unless the run went on to another line (%d s, line %d)',
    (elapsedSeconds, line, is) => {
      const lastSeen = { elapsedSeconds, place: own(line)[0], summary: 'it was saving' };
      expect(withLastSeen(why, { startedAt, lastSeen }).summary).toEqual(is);
    },
  );
});
