/** How long `warpwatch why` takes, and that a busy job cannot tell how often it was asked. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { PYTHON_SDK, pythonTool } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';
import type { Snapshot } from '../src/core/snapshot/snapshot.ts';
import type { Why } from '../src/core/why/model.ts';
import { Monitor } from '../src/monitor/monitor.ts';
import { checkProgram, cliOutput, freshDir, WARPWATCH } from './harness.ts';
import { formatRange, median, type Benchmark, type Row } from './report.ts';
import { hasEnded, killWhole } from './verdicts/start.ts';

const ASKS = Number(process.env.ASKS ?? 500);
const TIMED = 25;
const MOST_ASKS = 4;
const UNDER_EXEC = [...WARPWATCH, 'exec', '--quiet'];

/** The job works until its input ends. `ended` gives its output and its exit status. */
function start([file = '', ...args]: string[], dir: string, withSdk = false) {
  const env = {
    ...process.env,
    WARPWATCH_DIR: dir,
    PYTHONPATH: PYTHON_SDK,
    WITH_SDK: withSdk ? '1' : '',
  };
  const child = spawn(file, args, { env, detached: true });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { child, ended: ended.then((all) => JSON.stringify(all)) };
}

async function idOf(
  monitor: Monitor,
  child: ChildProcess,
  isReady: (run: Snapshot) => boolean,
): Promise<string> {
  for (await monitor.follow(); !hasEnded(child); await sleep(100)) {
    const run = monitor.snapshots().find(isReady);
    if (run) return run.id;
  }
  throw new Error('The job ended before it was asked.');
}

/** Of the whole command, from its start. A look that cannot tell is repeated, and both count. */
async function secondsToAnswer(
  id: string,
  dir: string,
  finding: string | null,
  times = TIMED,
): Promise<number[]> {
  const seconds: number[] = [];
  while (seconds.length < times) {
    const began = performance.now();
    const ask = async (): Promise<Why> =>
      JSON.parse(await cliOutput(['why', id, '--json'], dir)) as Why;
    let why = await ask();
    for (let asks = 1; finding && !why.finding && asks < MOST_ASKS; asks++) why = await ask();
    seconds.push((performance.now() - began) / 1000);
    if (why.finding !== finding || !/:\d+/.test(why.summary))
      throw new Error(`The answer is not whole: ${[why.summary, ...why.gaps].join(' ')}`);
  }
  return seconds;
}

const timeRow = (what: string, seconds: number[], atMost: number): Row => ({
  what: `${what}: one why`,
  value: median(seconds),
  unit: 's',
  atMost,
  beside: formatRange(seconds),
});

async function busyJobRows(name: string, withSdk: boolean): Promise<Row[]> {
  const program = [pythonTool('python'), join(ROOT, 'tests', 'python', 'stuck_asked.py'), name];
  const what = `${name}, ${withSdk ? 'SDK' : 'exec'}`;
  const monitor = new Monitor({ dir: freshDir() });
  const asked = start(withSdk ? program : [...UNDER_EXEC, ...program], monitor.dir, withSdk);
  const bare = start(program, freshDir());
  try {
    const id = await idOf(monitor, asked.child, (run) => (run.elapsedSeconds ?? 0) > 3);
    bare.child.stdin.end();
    const expected = await bare.ended;
    let withLine = 0;
    for (let ask = 0; ask < ASKS; ask++)
      withLine += Number(/stuck_asked\.py:\d+/.test((await monitor.why(id))?.summary ?? ''));
    // Last, since an older job may look for requests more rarely.
    const seconds = await secondsToAnswer(id, monitor.dir, null);
    asked.child.stdin.end();
    const ending = await asked.ended;
    return [
      timeRow(what, seconds, 1),
      {
        what: `${what}: answers with its line`,
        value: withLine,
        unit: `of ${ASKS}`,
        atLeast: ASKS,
      },
      {
        what: `${what}: output or exit status changed`,
        value: Number(ending !== expected),
        unit: '',
        atMost: 0,
        beside:
          ending === expected ? 'beside a run that nothing watched' : `${ending}, not ${expected}`,
      },
    ];
  } finally {
    [asked.child, bare.child].forEach(killWhole);
    await monitor.close();
  }
}

async function kernelRows(name: string, finding: string, looks: number): Promise<Row[]> {
  const monitor = new Monitor({ dir: freshDir() });
  const what = `the kernel ${name}, exec`;
  const program = [...UNDER_EXEC, checkProgram('look_scenarios'), name];
  const { child, ended } = start(['env', 'WARPWATCH_TEST_SECONDS=600', ...program], monitor.dir);
  try {
    const id = await idOf(
      monitor,
      child,
      ({ stall, quiet }) => ((stall ?? quiet)?.kernelSeconds ?? 0) > 4,
    );
    const seconds = await secondsToAnswer(id, monitor.dir, finding, looks);
    child.stdin.end('\n');
    const isRight = (await ended).includes('RIGHT') && child.exitCode === 0;
    return [
      timeRow(what, seconds, 6),
      { what: `${what}: wrong after ${looks} looks`, value: Number(!isRight), unit: '', atMost: 0 },
    ];
  } finally {
    killWhole(child);
    await monitor.close();
  }
}

export const why: Benchmark = {
  async *measure() {
    for (const name of ['deep_copy', 'deep_copy_with_calls', 'training'])
      for (const withSdk of [true, false]) yield* await busyJobRows(name, withSdk);
  },
};

export const looks: Benchmark = {
  needsGpu: true,
  async *measure() {
    yield* await kernelRows('long_loop', 'works', 50);
    yield* await kernelRows('lock_spin', 'waits', 5);
  },
};
