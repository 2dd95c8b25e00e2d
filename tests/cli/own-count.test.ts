// A program's own count under exec: from tqdm, and from what it prints.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PYTHON_SDK, pythonTool } from '../../scripts/lib/python.js';
import { plainLine } from '../../src/cli/terminal/run-text.ts';
import { formatRate } from '../../src/core/words/format.ts';
import { stallAlertOf } from '../../src/outputs/alerts.ts';
import { metricsText } from '../../src/outputs/metrics.ts';
import { commandOf, exec, isRising, snapshotsOf, startExec } from '../support/exec.ts';
import { freshDir } from '../support/logs.ts';
import { checkProgram, cli, startProgram, until } from '../support/processes.ts';

const python = (script) => [
  pythonTool('python'),
  '-c',
  `import time\nfrom tqdm.auto import tqdm\n${script}`,
];

describe('bars', () => {
  test('nested bars are one percentage with a time left and a loss, and done stays the launches', async () => {
    const job = await exec(
      python(`
for epoch in tqdm(range(3), "epochs"):
    for step in (bar := tqdm(range(40), leave=False)):
        bar.set_postfix(loss=1 / (1 + epoch * 40 + step), note="fine", tokens="12,345")
        time.sleep(0.03)
    for _ in tqdm(range(5), leave=False):
        time.sleep(0.03)`),
    );
    const live = snapshotsOf(job).filter(({ progress, state }) => progress && state === 'running');
    const percents = live.map(({ percent }) => percent);
    expect(percents).toEqual(percents.toSorted((a, b) => a - b));
    expect(new Set(percents).size).toBeGreaterThan(6);
    for (const epoch of [0, 1, 2])
      expect(
        percents.filter((one) => Math.floor(one / 33.4) === epoch).length,
        `epoch ${epoch}`,
      ).toBeGreaterThan(1);
    expect(live.some(({ etaSeconds }) => etaSeconds > 0)).toBe(true);
    expect(commandOf(job)).toMatchObject({
      done: 0,
      total: null,
      percent: 100,
      progress: { name: 'epochs', done: 3, total: 3 },
    });
    expect(commandOf(job).values).toEqual({ loss: 0.00833, tokens: 12_345 });
  });

  const liveOf = (job) =>
    snapshotsOf(job).filter(({ progress, state }) => progress && state === 'running');
  const EPOCH = (bar) => `for _ in ${bar}: time.sleep(0.04)`;

  test('a bar for each epoch is a round from the first on, and gives the job no figure', async () => {
    const job = await exec(
      python(`
for epoch in range(3):
    ${EPOCH('tqdm(range(30), leave=False)')}
    ${EPOCH('tqdm(range(8), "val", leave=False)')}`),
    );
    const live = liveOf(job);
    expect(live.filter((run) => run.percent !== null || run.etaSeconds !== null)).toEqual([]);
    expect(new Set(live.map(({ progress }) => `${progress.round} ${progress.total}`))).toEqual(
      new Set(['1 30', '2 30', '3 30']),
    );
    expect(live.map(plainLine)).toContainEqual(
      expect.stringMatching(/round 3, \d+%, \d+ of 30, .*left in this round/),
    );
    expect(commandOf(job).percent).toBe(100);
  });

  test.each([
    [
      'a while loop',
      `left = [1, 2]\nwhile left:\n  left.pop()\n  ${EPOCH('tqdm(range(30))')}`,
      'round',
    ],
    [
      'a for loop, from the SDK',
      `for _ in "ab":\n  ${EPOCH('track(range(50), "train")')}`,
      'round',
    ],
    ['no loop, from the SDK', EPOCH('track(range(50), "train")'), 'job'],
    [
      'a loop that only retries',
      `while True:\n  try:\n    ${EPOCH('tqdm(range(30))')}\n    break\n  except OSError: pass`,
      'job',
    ],
    [
      'no loop, after a handler',
      `try: int("")\nexcept ValueError: pass\n${EPOCH('tqdm(range(30))')}`,
      'job',
    ],
  ])('a count in %s has its scope from its first step', async (_, script, scope) => {
    const job = await exec(python(`from warpwatch import track\n${script}`), {
      env: { PYTHONPATH: PYTHON_SDK },
    });
    const begun = liveOf(job).filter(({ progress }) => progress.done > 0);
    expect(new Set(begun.map(({ progress }) => progress.scope))).toEqual(new Set([scope]));
  });

  test.each([
    ['in their names', [], 'tqdm(range(30), f"Epoch {epoch + 1}/3")'],
    ['in their names, from 0', [], 'tqdm(range(30), f"Epoch {epoch}/3")'],
    [
      'printed',
      ['--progress', 'auto'],
      'print(f"Epoch {epoch + 1}/3", flush=True) or tqdm(range(30))',
    ],
  ])('bars whose number is %s make the job’s figure', async (_, flags, bar) => {
    const job = await exec([
      ...flags,
      ...python(`
for epoch in range(3):
    ${EPOCH(bar)}
    ${EPOCH('tqdm(range(8), "val")')}`),
    ]);
    const percents = liveOf(job).flatMap(({ percent }) => percent ?? []);
    expect(isRising(percents)).toBe(true);
    expect(new Set(percents).size).toBeGreaterThan(6);
    expect(commandOf(job)).toMatchObject({ percent: 100, progress: { done: 90, total: 90 } });
  });

  test.each([
    [
      'folds that the name gives',
      'for fold in (1, 2):\n  for epoch in (1, 2):',
      'Fold {fold}/2 Epoch {epoch}/2',
      'job',
    ],
    [
      'folds that it leaves out',
      'for fold in (1, 2):\n  for epoch in (1, 2):',
      'Epoch {epoch}/2',
      'round',
    ],
    [
      'phases in each epoch',
      'for epoch in (1, 2):\n  for phase in "ab":',
      'Epoch {epoch}/2',
      'job',
    ],
  ])('epochs with %s have their scope', async (_, loops, name, scope) => {
    const job = await exec(python(`${loops}\n    ${EPOCH(`tqdm(range(15), f"${name}")`)}`));
    expect(new Set(liveOf(job).map(({ progress }) => progress.scope))).toEqual(new Set([scope]));
  });

  test('a bar that is reset and then named keeps the job’s figure, and its name’s loss', async () => {
    const job = await exec(
      python(`
bar = tqdm(total=20)
for epoch in (1, 2, 3):
    bar.reset(); bar.set_description(f"Epoch {epoch}/3 loss: 0.{epoch}")
    for _ in range(20): time.sleep(0.04); bar.update()`),
    );
    const percents = liveOf(job)
      .filter(({ progress }) => progress.done > 0)
      .map(({ percent }) => percent);
    expect(isRising(percents) && !percents.includes(null)).toBe(true);
    expect(commandOf(job)).toMatchObject({
      progress: { done: 60, total: 60 },
      values: { loss: 0.3 },
    });
  });

  test('a pool worker’s bar is never the job’s, and its parent’s is', async () => {
    const job = await exec(
      python(`
import multiprocessing
def work(_):
    ${EPOCH('tqdm(range(20), "shard")')}
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = pool.imap(work, range(8)); time.sleep(0.5)
    list(tqdm(results, "shards", total=8))`),
    );
    const whole = liveOf(job).filter(({ percent }) => percent !== null);
    expect(new Set(whole.map(({ progress }) => progress.name))).toEqual(new Set(['shards']));
  });

  test('a script that a shell runs again is a second round', async () => {
    const job = await exec(['sh', '-c', '"$@"; "$@"', 'sh', ...python(EPOCH('tqdm(range(20))'))]);
    expect(commandOf(job).progress).toMatchObject({ round: 2, done: 20 });
  });

  test.each([
    ['a sweep', 'for lr in 1 2; do\n  "$1" train.py \\\n --lr $lr 2>&1 && true\ndone', 'round'],
    [
      'a function in a loop',
      'P=$1\ngo() {\n  "$P" train.py\n}\nfor n in 1 2; do go; done',
      'round',
    ],
    ['a function that is called once', 'go() { "$1" train.py; }\ngo "$1"; true', 'job'],
    [
      'a loop that waits for each',
      'for n in 1 2; do (: && "$1" train.py; :) & wait; done',
      'round',
    ],
    ['a subshell in a loop', 'for n in 1 2; do (cd . && timeout 60 "$1" train.py); done', 'round'],
    ['a program in its text', 'for n in 1 2; do "$1" - <<END\nimport train\nEND\ndone', 'round'],
    ['ranks side by side', 'for n in 0 1; do "$1" train.py >/dev/null & done; wait', 'job'],
    ['one run after a loop', 'for n in 1; do :; done # do train.py\n"$1" train.py; true', 'job'],
  ])('a shell script with %s has its scope from the first step', async (_, script, scope) => {
    const cwd = freshDir();
    writeFileSync(join(cwd, 'train.py'), python(EPOCH('tqdm(range(30))'))[2]);
    writeFileSync(join(cwd, 'job.sh'), script);
    for (const shell of [
      ['bash', 'job.sh'],
      ['sh', 'job.sh'],
      ['sh', '-ec', script, 'sh'],
    ]) {
      const job = await exec([...shell, pythonTool('python')], { cwd });
      expect(liveOf(job)[0].progress.scope, shell.join(' ')).toBe(scope);
    }
  });

  test('of programs in a row, only the last gives the job’s percentage', async () => {
    const cwd = freshDir();
    writeFileSync(join(cwd, 'prepare.py'), python(EPOCH('tqdm(range(40))'))[2]);
    writeFileSync(join(cwd, 'train.py'), python(EPOCH('tqdm(range(30))'))[2]);
    const script = '"$0" prepare.py && "$0" train.py; true';
    const job = await exec(['sh', '-c', script, pythonTool('python')], { cwd });
    const seen = liveOf(job).map(({ percent, progress: { scope, name, total } }) =>
      [total, scope, name, percent !== null].join(),
    );
    expect([...new Set(seen)]).toEqual(['40,stage,prepare.py,false', '30,job,,true']);
  });

  test.each([
    ['a second try', 'until "$0" train.py tried; do touch tried; done'],
    ['a rank that ends last', 'touch tried; for n in 0 1; do "$0" train.py tried $n & done; wait'],
  ])('%s is no second round', async (_, script) => {
    const cwd = freshDir();
    const steps = `import os, sys
for step in tqdm(range(30)):
    time.sleep(0.06 if sys.argv[-1] == "1" else 0.03)
    assert step < 20 or os.path.exists(sys.argv[1])`;
    writeFileSync(join(cwd, 'train.py'), python(steps)[2]);
    const job = await exec(['sh', '-c', script, pythonTool('python')], { cwd });
    expect(new Set(liveOf(job).map(({ progress }) => progress.scope))).toEqual(new Set(['job']));
    expect(commandOf(job).progress).toMatchObject({ scope: 'job', done: 30 });
  });

  test('a C++ run in a shell’s loop is a round from its first step', async () => {
    const script = 'for n in 1; do ./host_threads 10000000; done';
    const job = await exec(['sh', '-c', script], { cwd: dirname(checkProgram('host_threads')) });
    expect(liveOf(job)[0].progress).toMatchObject({ source: 'run', scope: 'round', round: 1 });
  });

  test('of ranks with a bar each, the first gives the count and the loss, though it opens last', async () => {
    const job = await exec(
      python(`
import multiprocessing
context = multiprocessing.get_context("fork")
opened, step = context.Event(), context.Barrier(2)
def train(rank):
    if rank == 0: opened.wait()
    bar = tqdm(range(30))
    opened.set()
    for _ in bar: step.wait(); time.sleep(0.04); bar.set_postfix(loss=rank + 1)
ranks = [context.Process(target=train, args=[0]), context.Process(target=train, args=[1])]
ranks[0].start(), ranks[1].start(), ranks[0].join(), ranks[1].join()`),
    );
    const early = liveOf(job).filter(({ progress }) => progress.done > 0 && progress.done < 25);
    expect(new Set(early.map(({ progress }) => progress.scope))).toEqual(new Set(['job']));
    expect(new Set(early.flatMap(({ values }) => values.loss ?? []))).toEqual(new Set([1]));
  });

  test('a validation bar’s loss does not write over the training’s', async () => {
    const job = await exec(
      python(`
for name, loss in ("Train", 1), ("[Val]", 9):
    ${EPOCH('tqdm(range(5), name, postfix={"loss": loss})')}`),
    );
    expect(commandOf(job).values).toEqual({ loss: 1, val_loss: 9 });
  });

  test('a redraw by tqdm’s monitor is no progress', async () => {
    const job = await exec(
      python(`
tqdm.monitor_interval = 0.5
bar = tqdm(total=9, miniters=5, maxinterval=0.5)
bar.set_postfix(loss=2, refresh=False)
while bar.miniters > 1: time.sleep(0.1)
time.sleep(0.5)
import os; os._exit(0)`),
    );
    expect(job.stderr).toContain('loss=2');
    expect(commandOf(job).values).toEqual({});
  });

  test('a printed count goes on after a bar that evaluates', async () => {
    const job = await exec([
      ...['--progress', 'auto'],
      ...python(`
for step in range(1, 61):
    time.sleep(0.08); print(f"step {step}/60", flush=True)
    if step == 30:
        ${EPOCH('tqdm(range(10), "eval")')}`),
    ]);
    const percents = liveOf(job).flatMap(({ percent }) => percent ?? []);
    expect(isRising(percents)).toBe(true);
    expect(percents.filter((one) => one > 52 && one < 70).length).toBeGreaterThan(0);
    expect(job.stderr.match(/takes the count/g)).toHaveLength(1);
  });

  test('auto leaves a bar’s first drawings alone, and epochs from 0 to their number pass no total', async () => {
    const job = await exec([
      ...['--progress', 'auto'],
      ...python(`
for epoch in range(3):
    print(f"Epoch {epoch}/2", flush=True)
    ${EPOCH('tqdm(range(20), mininterval=0)')}`),
    ]);
    expect(job.stderr).not.toContain('takes the count');
    expect(commandOf(job).progress).toMatchObject({ done: 60, total: 60 });
  });

  test('rich’s task for validation, which has yet to begin, is not around the training’s', async () => {
    const job = await exec(
      python(`
from rich.progress import Progress
with Progress() as progress:
    epochs, train, val = [progress.add_task("", total=2), progress.add_task("", total=40), progress.add_task("", total=8)]
    progress.reset(train)
    for _ in range(40): time.sleep(0.04); progress.advance(train)`),
    );
    expect(Math.max(...liveOf(job).map(({ percent }) => percent))).toBeGreaterThan(25);
  });

  test('loading is a stage, and a finished bar that is left open holds nothing up', async () => {
    const job = await exec(
      python(`
loading = tqdm(total=20, desc="Loading weights")
for _ in range(20): time.sleep(0.04); loading.update()
loading.refresh()
${EPOCH('tqdm(range(40), "work")')}`),
    );
    const [stage, work] = ['Loading weights', 'work'].map((name) =>
      liveOf(job).filter(({ progress }) => progress.name === name),
    );
    expect(new Set(stage.map((run) => `${run.percent} ${run.progress.scope}`))).toEqual(
      new Set(['null stage']),
    );
    expect(new Set(work.map(({ percent }) => percent)).size).toBeGreaterThan(3);
  });

  test.each([
    ['an iterated bar', 'for n in tqdm(range(60)):\n    if n == 30: input()'],
    ['an updated bar', 'bar = tqdm(total=60)\nfor _ in range(30): bar.update()\ninput()'],
  ])('%s that hangs before it is redrawn has its true count', async (_, script) => {
    const job = startExec(python(script));
    await until(() => job.runs()[0]?.progress?.done === 30);
    job.child.stdin.end('\n');
    expect((await job.ended).code).toBe(0);
  });

  test('reading that count keeps none of the program’s items alive', async () => {
    const job = startExec(
      python(`
import weakref
class Item: pass
for n, item in enumerate(tqdm((Item() for _ in range(60)), total=60)):
    if n == 30: kept = weakref.ref(item); input()
    if n == 33: print(kept())`),
    );
    await until(() => job.runs()[0]?.progress?.done === 30);
    job.child.stdin.end('\n');
    expect((await job.ended).stdout).toBe('None\n');
  });

  test('a resumed count and a slow first step are no part of the rate', async () => {
    const job = await exec(
      python(`
bar = tqdm(total=1030)
time.sleep(1); bar.update(1000)
for _ in range(30): time.sleep(0.1); bar.update()`),
    );
    const rates = snapshotsOf(job).flatMap(({ progress }) => progress?.rate ?? []);
    expect(rates.length).toBeGreaterThan(3);
    expect(Math.max(...rates)).toBeLessThan(15);
  });

  test('our lines begin on lines of their own, in a pipe that has a bar in it', async () => {
    const { stderr } = await exec(python(EPOCH('tqdm(range(60), leave=False)')));
    expect(stderr.match(/warpwatch:/g).length).toBeGreaterThan(2);
    expect(stderr).not.toMatch(/[^\n]warpwatch:/);
  });

  test.each([
    [
      'rich',
      `from rich.progress import Progress
with Progress() as progress:
    epochs = progress.add_task("[red]epochs", total=3)
    steps = progress.add_task("steps", total=30)
    for epoch in range(3):
        progress.reset(steps)
        for _ in range(30): time.sleep(0.04); progress.update(steps, advance=1, loss=0.5)
        progress.advance(epochs)`,
    ],
    [
      'tqdm.rich',
      `from tqdm.rich import tqdm
for epoch in tqdm(range(3), "epochs", postfix={"loss": 0.5}, disable=False):
    ${EPOCH('tqdm(range(30))')}`,
    ],
  ])('nested bars of %s are one percentage too', async (_, script) => {
    const job = await exec(python(script));
    const percents = liveOf(job).map(({ percent }) => percent);
    expect(isRising(percents) && !percents.includes(null)).toBe(true);
    expect(new Set(percents).size).toBeGreaterThan(6);
    expect(commandOf(job)).toMatchObject({
      ...{ percent: 100, values: { loss: 0.5 } },
      progress: { name: 'epochs', done: 3, total: 3 },
    });
  });

  test('a bar that is never closed still gives its last count', async () => {
    // The function holds the module's variables, and so the bar, until late in the exit.
    const job = await exec(
      python(`
bar = tqdm(total=600)
def step(): bar.update()
for _ in range(600): step()`),
    );
    expect(commandOf(job).progress).toMatchObject({ done: 600, total: 600 });
  });

  test('the program’s output is its own', async () => {
    const [file, ...args] = python(
      'for i in tqdm(range(3), bar_format="{n} {desc}", mininterval=0): tqdm.write(str(i))',
    );
    const [plain, watched] = await Promise.all([
      startProgram(file, args).ended,
      exec(['--quiet', file, ...args]),
    ]);
    expect([watched.stdout, watched.stderr]).toEqual([plain.stdout, plain.stderr]);
  });

  test('its bar is progress for the user’s limit', async () => {
    const job = await exec([
      '--stall-after',
      '2',
      ...python('for _ in tqdm(range(9), file=open("/dev/null", "w")): time.sleep(0.7)'),
    ]);
    expect(snapshotsOf(job).filter(({ stall }) => stall)).toEqual([]);
  });
});

describe('a framework', () => {
  /** A package that stands in for Keras, with as much of its interface as a version may have. */
  function withKeras(callbacks, script) {
    const folder = freshDir();
    writeFileSync(join(folder, 'keras.py'), `class callbacks:\n${callbacks}`);
    return exec(python(`import keras\n${script}`), { env: { PYTHONPATH: folder } });
  }
  const callbacks = (params) => `
    class Callback:
        def set_params(self, params): self.params = params
    class CallbackList:
        callbacks, params = [], ${params}
        def on_train_begin(self): pass`;
  const FIT = `
def fit(fails_at=None):
    hooks = keras.callbacks.CallbackList()
    hooks.on_train_begin()
    for epoch in range(1, 3):
        for one in hooks.callbacks: one.on_epoch_begin(epoch)
        for step in tqdm(range(10)):
            if step == fails_at: raise ValueError
            for one in hooks.callbacks: one.on_train_batch_end(step, logs={"loss": 0.5})
    for one in hooks.callbacks: one.on_train_end()
`;
  const KNOWN = callbacks('{"steps": 10, "epochs": 3}');

  test('gives the whole training’s count, from where it resumes, and not its own bar’s', async () => {
    const job = await withKeras(KNOWN, `${FIT}fit()`);
    expect(commandOf(job)).toMatchObject({
      ...{ percent: 100, values: { loss: 0.5 } },
      progress: { done: 30, total: 30, epoch: 3, unit: 'steps' },
    });
    expect(job.lines().find(({ bar }) => bar).initial).toBe(10);
  });

  test('hides no later bar once it has raised an exception that the program caught', async () => {
    const script = `${FIT}try: fit(5)\nexcept ValueError: pass\nfor _ in tqdm(range(7)): pass`;
    const lines = (await withKeras(KNOWN, script)).lines();
    expect(lines).toContainEqual(expect.objectContaining({ source: 'bar', done: 7, total: 7 }));
  });

  test.each([
    ['has no such class', '    pass', 'print("trained")'],
    ['gives other facts', callbacks('{}'), `${FIT}fit(); print("trained")`],
  ])('whose version %s costs the count, and not the job', async (_, module, script) => {
    const job = await withKeras(module, script);
    expect(job).toMatchObject({ code: 0, stdout: 'trained\n' });
    expect(job.stderr).not.toContain('Traceback');
    expect(commandOf(job).progress).toBeNull();
  });
});

test('an SDK’s run inside a command gives it its count, in every view', async () => {
  const job = await exec(
    [
      ...['--id', 'job'],
      ...python(`
import warpwatch
with warpwatch.Run("fit", 50, unit="batches", bar=False) as run:
    for _ in range(50): time.sleep(0.05); run.value("loss", 0.25); run.tick()`),
    ],
    { env: { PYTHONPATH: PYTHON_SDK } },
  );
  const { dir } = job;
  const { progress, ...run } = commandOf(job);
  expect(run).toMatchObject({ done: 0, unit: 'launches', percent: 100, values: { loss: 0.25 } });
  expect(progress).toMatchObject({ done: 50, total: 50, unit: 'batches' });
  expect(progress.rate).toBeGreaterThan(0);
  const rate = formatRate(progress.rate);
  expect((await cli(['list'], { dir })).stdout).toMatch(new RegExp(`^job .*100% +${rate}`, 'm'));
  expect(stallAlertOf(commandOf(job), '').text).toContain('50 of 50 batches');
  const rows = (await cli(['export', 'job'], { dir })).stdout.trim().split('\r\n');
  expect(rows[0]).toMatch(/,"loss"$/);
  expect(rows.at(-1)).toContain(`,50,50,100,${progress.rate},`);
  expect(await metricsText({ runs: [commandOf(job)], hosts: [], problems: [] }, 10)).toMatch(
    /run_work_done\{.*\} 50$/m,
  );
});

describe('--progress', () => {
  const read = async (text, ...flags) => commandOf(await exec([...flags, 'printf', text]));

  test.each([
    ['step 3 of 8\\nstep 6 of 8\\n', { done: 6, total: 8, percent: 75 }],
    ['step 3 of 8\\r\\nstep 6 of 8', { done: 6, total: 8 }],
    ['\\rstep 3 of 8\\r\\033[1mstep \\033[32m6\\033[0m of 8', { done: 6, total: 8 }],
    ['\\033[2K\\033[1Gstep 3 of 8\\033[2K\\033[1Gstep 6 of 8\\n', { done: 6, total: 8 }],
    ['step 1,500 of 3,000\\n', { done: 1500, total: 3000 }],
    ['step 0.5 of 2.5\\n', { done: 0, total: 2, percent: 20 }],
  ])('reads %j', async (text, expected) => {
    expect(await read(text, '--progress', String.raw`step (\S+) of (\S+)`)).toMatchObject(expected);
  });

  test('takes a total from its flag, and other named groups as values', async () => {
    const flags = ['--progress', String.raw`res=(?P<residual>\S+) it=(\d+)`, '--total', '1e2'];
    expect(await read('res=2.5e-3 it=40\\n', ...flags)).toMatchObject({
      done: 40,
      percent: 40,
      values: { residual: 0.0025 },
    });
  });

  test('reads a named file, and not what an earlier run left there', async () => {
    const file = join(freshDir(), 'solver.log');
    writeFileSync(file, 'step 99\n');
    const flags = ['--progress', String.raw`step (\d+)`, '--progress-file', file];
    const job = await exec([...flags, 'sh', '-c', `sleep 1.2; echo step 7 >>${file}; echo step 8`]);
    expect(new Set(job.lines().flatMap(({ done }) => done ?? []))).toEqual(new Set([0, 7]));
  });

  test('a count that stands still is a stall, however busy the program is', async () => {
    const job = startExec([
      '--id',
      'job',
      '--stall-after',
      '2',
      '--progress',
      String.raw`(\d+)`,
      'sh',
      '-c',
      'echo 1; timeout 20 sh -c "while :; do :; done"',
    ]);
    await until(() => job.stdout);
    expect(
      (await cli(['wait', 'job', '--stall', '--json'], { dir: job.dir })).json(),
    ).toMatchObject([{ done: 1, state: 'stalled' }]);
    // The limit may pass just before the first line on what its threads do.
    await until(async () => {
      const [run] = (await cli(['list', '--json'], { dir: job.dir })).json();
      return run.stall?.summary?.includes('is computing');
    });
    await cli(['cancel', 'job', '--force'], { dir: job.dir });
  });

  test.each([
    [['--progress', 'step ('], 2, /Give a regular expression/],
    [['--progress', 'step'], 2, /in parentheses/],
    [['--total', '5'], 2, /need --progress/],
    [['--progress', '(x)', '--total', 'many'], 2, /Give a number above 0/],
    [['--progress', '(nothing)'], 0, /matched no line/],
    [['--progress', String.raw`step (\S+)`], 0, /"1.2.3", which is no count/],
  ])('%j names its trouble', async (flags, code, words) => {
    expect(await exec([...flags, 'echo', 'step 1.2.3'])).toMatchObject({
      code,
      stderr: expect.stringMatching(words),
    });
  });
});
