// The host's side of `why`, on real jobs. tests/unit/why.test.ts has the GPU's, from recordings.
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { rankOf } from '../../src/core/jobs/job.ts';
import { whyOf as answerOf } from '../../src/core/why/why.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import { LOOK_SCRIPT } from '../../src/system/look-script.ts';
import { scripted, startExec } from '../support/exec.ts';
import { freshDir } from '../support/logs.ts';
import { cli, scenarioCommand, startProgram, startScenario, until } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';
import { idOf, markedLine, untilStalled, whyOf } from '../support/stuck.ts';
import { inPath, toolsWith } from '../support/tools.ts';

const lineOf = (mark) => markedLine('python/stuck_scenarios.py', mark);
const command = (name) => scenarioCommand('python/stuck', name);
const withSdk = (name, { env, ...options } = {}) =>
  startScenario('python/stuck', name, { env: { WITH_SDK: '1', ...env }, ...options });
const underExec = (name, options) => startExec(['--stall-after', '2', ...command(name)], options);
const scriptedSdk = (kind, name) => (options) => startScenario(kind, name, options);

const debuggerThat = (script) => inPath(toolsWith({ 'cuda-gdb': script }));

function withPySpy() {
  const tools = freshDir();
  symlinkSync(pythonTool('py-spy'), join(tools, 'py-spy'));
  return inPath(tools);
}

/** Asks until the first sentence has had these words so many times. */
async function answerWith(job, words, times = 1) {
  const id = await idOf(job);
  const monitor = new Monitor({ dir: job.dir });
  onTestFinished(() => monitor.close());
  await monitor.follow();
  await until(() => monitor.snapshots().length > 0);
  return until(async () => {
    const why = await monitor.why(id);
    return why.summary.match(words) && --times === 0 && why;
  }, 60_000);
}

describe.each([
  ['with the SDK', withSdk],
  ['under exec', underExec],
])('%s', (_, start) => {
  test.each(['forked_worker', 'spawned_worker'])('the line of a %s comes first', async (name) => {
    const job = start(name);
    const id = await idOf(job);
    const lead = new RegExp(
      `^Process \\d+ \\(\\S+\\) is sleeping at ${lineOf('worker')} in read_sample\\.\n`,
    );
    let stdout;
    await untilStalled(job);
    const chain = new RegExp(`1\\. Process .* worker at ${lineOf('main')}.*\n +2\\. Process`);
    await until(async () => {
      ({ stdout } = await cli(['why', id], { dir: job.dir }));
      return lead.test(stdout) && chain.test(stdout);
    });
    expect(stdout).toContain('time.sleep(60)  # stuck: worker');
    expect(stdout).toMatch(/\d other processes, idle/);
    expect(stdout).not.toMatch(/_poller|py-spy/);
    expect((await cli(['list', '--json'], { dir: job.dir })).json()[0].state).toBe('stalled');
  });

  test('a call that holds the interpreter’s lock is found by the job’s own py-spy', async () => {
    const job = start('holds_the_lock', { env: withPySpy() });
    const ask = ['why', await untilStalled(job), '--json'];
    const why = await until(async () => {
      const [answer] = (await cli(ask, { dir: job.dir })).json();
      return answer.summary.includes(lineOf('lock')) && answer;
    });
    expect([why.places[0].staleSeconds, why.gaps]).toEqual([null, []]);
  });

  test('a thread that holds that lock comes before the main thread that waits for it', async () => {
    const env = withPySpy();
    const job = start('thread_holds_the_lock', { env });
    const ask = ['why', await idOf(job)];
    await until(async () => {
      const [summary] = (await cli(ask, { dir: job.dir, env })).stdout.split('\n');
      return summary.includes(lineOf('backtracking'));
    });
  });

  test('without py-spy, the line from before such a call is labelled as old', async () => {
    const isOld = /or was (0:0[5-9]|0:[1-5]\d|[1-9]:\d\d) ago: a call has held Python’s lock since/;
    const why = await answerWith(start('holds_the_lock'), isOld);
    expect(why.places[0].staleSeconds).toBeGreaterThan(0);
    expect(why.gaps).toEqual([expect.stringContaining('pip install py-spy')]);
  });

  test.each([
    ['deep_copy', /is computing at stuck_asked\.py:\d+/, '[True]'],
    ['deep_copy_with_calls', /is computing at stuck_asked\.py:\d+/, '[True]'],
    ['training', /at stuck_asked\.py:\d+/, /^\{[\d.]+\}/],
    ['native_read', /at stuck_asked\.py:\d+/, '[0]'],
  ])(
    'a healthy %s gives its line, and cannot tell that it was asked',
    async (name, line, result) => {
      const program = [pythonTool('python'), join(ROOT, 'tests', 'python', 'stuck_asked.py'), name];
      const job =
        start === withSdk
          ? startProgram(program[0], program.slice(1), { env: { WITH_SDK: '1' } })
          : startExec(['--quiet', ...program]);
      await answerWith(job, line, 4);
      job.child.stdin.end();
      const { code, stdout, stderr } = await job.ended;
      expect([code, stderr]).toEqual([0, '']);
      expect(stdout).toMatch(result);
      expect(stdout).toContain(' signals: [] children: None');
    },
  );

  test('a run that was killed unasked has the place from its log', async () => {
    const job = start('waits_for_input');
    const id = await untilStalled(job);
    await until(() => job.runs()[0].stall?.place?.line === Number(lineOf('input').split(':')[1]));
    await cli(['cancel', id, '--force'], { dir: job.dir });
    await job.ended;
    expect(await whyOf(job, id)).toMatchObject({
      summary: expect.stringContaining(lineOf('input')),
      gaps: [expect.stringContaining('last place in its log')],
    });
  });

  test('a debugger that stops the job and hangs does not leave it stopped', async () => {
    const env = {
      ...debuggerThat('while [ "$1" != -p ]; do shift; done; kill -STOP $2; sleep 60'),
      WARPWATCH_DEBUGGER_SECONDS: '1',
    };
    const job = start('waits_for_input', { env });
    const { gaps, summary } = await whyOf(job, await untilStalled(job), '--force');
    expect([gaps, summary]).toEqual([
      [expect.stringContaining('took too long')],
      expect.stringContaining('waits_for_input'),
    ]);
    job.child.stdin.end('100\n');
    expect(await job.ended).toMatchObject({ code: 0, stdout: '140\n' });
  });
});

describe.each([
  ['the C++ poller', scriptedSdk('scripted', 'counts_queries')],
  ['the C++ recount', scriptedSdk('scripted', 'counts_waits_for_a_copy')],
  ['the Python poller', scriptedSdk('python/scripted', 'counts_queries')],
  ['the Python recount', scriptedSdk('python/scripted', 'counts_waits_for_a_copy')],
  ['exec', (options) => startExec(scripted('counts_queries'), options)],
])('%s makes no CUDA call while the debugger runs', (_, start) => {
  test.each([
    ['and goes on when it has ended', 'exit'],
    ['and goes on when the look is killed', 'kill -KILL "$looker"'],
  ])('%s', async (_, ending) => {
    const [attached, go] = ['attached', 'go'].map((name) => join(freshDir(), name));
    const job = start({
      env: debuggerThat(`while [ "$1" != -p ]; do shift; done
        looker=$(readlink /dev/shm/warpwatch-debugger-$2 | cut -d/ -f3)
        sleep 1; touch ${attached}; until [ -e ${go} ]; do sleep 0.05; done
        ${ending}; sleep 30`),
    });
    await until(() => job.json().at(-1) > 3);
    writeFileSync(join(job.dir, `${await idOf(job)}.ask`), 'thorough\n');
    await until(() => existsSync(attached));
    const from = job.json().length;
    await until(() => job.json().length > from + 20);
    const [held, ...others] = new Set(job.json().slice(from));
    expect(others).toEqual([]);
    writeFileSync(go, '');
    await until(() => job.json().at(-1) > held, 20_000);
  });
});

describe('with gdb in place of cuda-gdb', () => {
  const options = () => ({ env: debuggerThat('exec gdb "$@"') });

  test('a stack is followed through the C++ library, and the job goes on', async () => {
    const job = startScenario('scripted', 'joins_a_thread', options());
    const { places, gaps } = await whyOf(job, await idOf(job), '--force');
    const functions = places[0].threads[0].frames.map((frame) => frame.function);
    expect([functions.join(' < '), gaps]).toEqual([
      expect.stringMatching(/std::thread::join < .*joins_a_thread < .*main$/),
      [],
    ]);
    job.child.stdin.end('\n');
    expect((await job.ended).runs()).toMatchObject([{ state: 'done', done: 100 }]);
  });

  test('a stack ends at a library that was not read, where gdb would begin to guess', async () => {
    const job = withSdk('waits_in_a_library', options());
    const id = await untilStalled(job);
    await whyOf(job, id, '--force');
    const transcript = readFileSync(join(job.dir, `${id}.why`), 'utf8');
    const frames = /^Thread 1 \(.*\n((?:#.*\n)+)/m.exec(transcript)[1].trim().split('\n');
    expect(frames.findIndex((frame) => /libffi|_ctypes/.test(frame))).toBe(frames.length - 1);
  });
});

test('a debugger that is not allowed to attach gets advice, and the rest is given', async () => {
  const job = withSdk('waits_for_input', {
    env: debuggerThat('echo ptrace: Operation not permitted.'),
  });
  expect(await whyOf(job, await untilStalled(job), '--force')).toMatchObject({
    summary: expect.stringContaining('waits_for_input'),
    gaps: [expect.stringContaining('ptrace_scope')],
  });
});

test('a native program gives what Linux knows of its wait', async () => {
  const job = startExec(['sh', '-c', 'cat; exit 5']);
  const { summary, chain } = await answerWith(job, /\(cat\) is waiting/);
  expect([summary, chain[0].text]).toEqual([
    expect.stringMatching(/^Process \d+ \(cat\) is waiting[^.]*\.$/),
    expect.stringMatching(/\(sh\) is waiting for a child process$/),
  ]);
  job.child.stdin.end();
  expect((await job.ended).code).toBe(5);
});

test('a long parts line is stored whole, and a path of any letters has its text', async () => {
  const script = join(freshDir(), 'naïve "😀" (1).py');
  writeFileSync(script, 'import sys, warpwatch\nsys.stdin.read()  # token=abcdef\n');
  const { child, dir } = startProgram(pythonTool('python'), [script]);
  const stem = join(dir, 'a');
  const parts = `@@ parts ${JSON.stringify({ t: 1, note: 'token=***', more: 'x'.repeat(3000) })}`;
  const transcript = await until(async () => {
    await startProgram('sh', ['-c', LOOK_SCRIPT, 'look', stem, `${child.pid}`, parts]).ended;
    const text = readFileSync(`${stem}.why`, 'utf8');
    return text.includes('.py:2)') && text.includes('stdin.read') && text;
  });
  expect(transcript.split('\n').slice(1, 3)).toEqual(['@@ finding none', parts]);
  expect(answerOf([{ transcript }]).places[0].threads[0].frames).toMatchObject([
    { file: script, line: 2, isOwn: true, text: 'sys.stdin.read()  # token=***' },
  ]);
});

test('a request that a silent SDK took, and never answered, is no hindrance', async () => {
  const job = withSdk('holds_the_lock');
  const id = await idOf(job);
  await until(
    async () =>
      (await cli(['list', '--json'], { dir: job.dir })).json()[0]?.stall?.cause === 'silent',
  );
  writeFileSync(join(job.dir, `${id}.asked`), '');
  expect((await whyOf(job, id)).summary).toContain('stuck_scenarios.py');
});

test('a look that fails does not pass the earlier answer off as new', async () => {
  const tools = freshDir();
  const job = withSdk('waits_for_input', { env: inPath(tools) });
  const id = await untilStalled(job);
  await whyOf(job, id);
  toolsWith({ mktemp: 'exit 1' }, tools);
  expect(await cli(['why', id], { dir: job.dir, env: inPath(tools) })).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('left no answer'),
  });
});

test('the answer is kept with the run, and deleted with it', async () => {
  const job = withSdk('waits_for_input', { env: debuggerThat('') });
  const id = await untilStalled(job);
  const live = await whyOf(job, id);
  job.child.stdin.end('1\n');
  await job.ended;
  expect(await whyOf(job, id)).toEqual(live);
  await cli(['delete', id], { dir: job.dir });
  expect(existsSync(join(job.dir, `${id}.why`))).toBe(false);
});

test('the C++ SDK answers by itself, and a request carries no command', async () => {
  const job = startScenario('host', 'endless');
  const stem = join(job.dir, await idOf(job));
  writeFileSync(`${stem}.ask`, `thorough\n$(touch ${stem}.ran)\n; touch ${stem}.ran`);
  await until(() => existsSync(`${stem}.why`) && !existsSync(`${stem}.asked`));
  expect(readFileSync(`${stem}.why`, 'utf8')).toContain(`@@ process ${job.child.pid} `);
  expect(existsSync(`${stem}.ran`)).toBe(false);
});

const MPIRUN = { OMPI_COMM_WORLD_RANK: '1', OMPI_COMM_WORLD_SIZE: '2' };
const SRUN = { SLURM_PROCID: '3', SLURM_STEP_NUM_TASKS: '4' };

test.each([
  ['torchrun under mpirun', { ...MPIRUN, RANK: '5', WORLD_SIZE: '16' }, 5],
  ['mpirun under srun', { ...SRUN, ...MPIRUN }, 1],
  ['MPICH', { PMI_RANK: '2', PMI_SIZE: '8' }, 2],
  ['srun', SRUN, 3],
  ['a RANK that is no launcher’s', { RANK: '64', NOTE: 'x\nWORLD_SIZE=128' }, null],
])('a process has the rank that its run would have: %s', async (_, env, rank) => {
  const { child, dir } = startProgram('sleep', ['60'], { env });
  const stem = join(dir, 'a');
  await startProgram('sh', ['-c', LOOK_SCRIPT, 'look', stem, `${child.pid}`]).ended;
  const { places } = answerOf([{ transcript: readFileSync(`${stem}.why`, 'utf8') }]);
  expect(places).toMatchObject([{ pid: child.pid, rank }]);
  expect(rankOf(env, null)?.index ?? null).toBe(rank);
});

describe('the rank that differs stands out', () => {
  const expected = `^Rank 2 is at ${lineOf('odd rank')} .* Ranks 0, 1, 3 are at ${lineOf('other ranks')}`;

  test('in a job of runs', async () => {
    const dir = freshDir();
    const env = { WORLD_SIZE: '4', MASTER_ADDR: 'node', MASTER_PORT: '1' };
    for (const RANK of '0123') withSdk('one_rank_differs', { dir, env: { ...env, RANK } });
    const listed = async (...flags) => (await cli(['list', '--json', ...flags], { dir })).json();
    await until(async () => (await listed('--ranks')).filter(({ stall }) => stall).length === 4);
    expect((await whyOf({ dir }, (await listed())[0].id)).summary).toMatch(new RegExp(expected));
  });

  test('in one command, whose script sets its own PYTHONPATH', async () => {
    const launcher =
      'for RANK in 0 1 2 3; do RANK=$RANK WORLD_SIZE=4 PYTHONPATH=. "$@" & done; wait';
    const job = startExec([
      '--stall-after',
      '2',
      'sh',
      '-c',
      launcher,
      'sh',
      ...command('one_rank_differs'),
    ]);
    expect((await answerWith(job, new RegExp(expected))).places.length).toBeGreaterThan(1);
  });
});

describe('from elsewhere', () => {
  test.each([
    ['forked_worker', 'worker', (dir) => ['--also', dir]],
    ['forked_worker', 'worker', (dir) => ['--host', 'far', '--via', 'sh', '--host-dir', dir]],
    ['holds_the_lock', 'lock', (dir) => ['--host', 'far', '--via', 'sh', '--host-dir', dir]],
  ])('%s is found (%#)', async (name, mark, flags) => {
    const job = withSdk(name);
    const id = await untilStalled(job);
    const env = withPySpy();
    const ask = () => cli(['why', id, ...flags(job.dir)], { env });
    await until(async () => (await ask()).stdout.includes(lineOf(mark)), 60_000);
  });
});

describe('the morning after', () => {
  test.each([
    ['with the SDK', withSdk],
    ['under exec', underExec],
  ])('the exception’s traceback is kept %s', async (_, start) => {
    const [{ traceback, error }] = (await start('fails').ended).runs();
    expect(traceback).toContain(`line ${lineOf('division').split(':')[1]}, in fails`);
    expect(`${error.name}: ${error.message}`).toContain('ZeroDivisionError: division by zero');
  });

  test('the site’s own sitecustomize still runs, and ours is not on the program’s path', async () => {
    const site = freshDir();
    writeFileSync(join(site, 'sitecustomize.py'), 'mark = 7');
    const script =
      'import sys, sitecustomize; print(sitecustomize.mark, any("exec_site" in one for one in sys.path))';
    const job = await startExec([pythonTool('python'), '-c', script], { env: { PYTHONPATH: site } })
      .ended;
    expect(job.stdout).toBe('7 False\n');
  });
});

test('a job whose PATH holds none of the system’s programs is answered', async () => {
  const job = startProgram(
    pythonTool('python'),
    ['-c', 'import warpwatch\nwith warpwatch.Run("bare", id="bare"): input()'],
    { env: { PATH: freshDir() } },
  );
  await until(() => job.runs()[0]?.state === 'running');
  expect((await cli(['why', 'bare'], { dir: job.dir })).stdout).toContain('<string>:2');
});
