// --progress: numbers, lines, files and epochs as programs really print them.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatProgress } from '../../src/core/words/format.ts';
import { lines, printing, range } from '../support/counts.ts';
import { isRising } from '../support/exec.ts';
import { freshDir } from '../support/logs.ts';

const STEP = String.raw`step (\d+) of (\d+)`;
const TIME = String.raw`Time = ([\d.]+)`;
const LOSS = String.raw`iter (\d+), loss (?<loss>\S+)`;
const EPOCHS = String.raw`epoch (?<epoch>\d+)/(?<epochs>\d+) step (\d+)/(\d+)`;
const FFMPEG = String.raw`Duration: (?<total>[\d:.]+)|time=(?<done>[\d:.]+)`;

function read(pattern, text, options) {
  const job = printing(pattern, options);
  job.print(text);
  return { ...job.end(), warnings: job.warnings };
}

describe('the manual’s patterns', () => {
  test.each([
    'step 1500 of 3000',
    'step 1,500 of 3,000',
    'step 1_500 of 3_000',
    "step 1'500 of 3'000",
    'step 1 500 of 3 000',
    'step 1\u202f500 of 3\u202f000',
    'step 1.5k of 3k',
    'step 1.5e3 of 3E+03',
    'step 001500 of 003000',
    'step    1500 of\t3000',
    'step 1500 of 3000.',
    'step 1500 of 3000, loss 0.3',
    'step 1500 of 3000 200 ms',
    'step 999 of 3.000\nstep 1.500 of 3.000',
    '\x1b[1mstep \x1b[32m1500\x1b[0m of 3000',
  ])('read the count in %j', (text) => {
    expect(read(STEP, text)).toMatchObject({ done: 1500, total: 3000, percent: 50, warnings: [] });
  });

  test.each([
    ['0.693', 0.693],
    ['0,693', 0.693],
    ['.5', 0.5],
    ['5e-05', 5e-5],
    ['5.0D-05', 5e-5],
    ['12,345', 12345],
    ['1.234,5', 1234.5],
    ['-0.25', -0.25],
    ['−0.25', -0.25],
    ['0.31,', 0.31],
    ['0.31.', 0.31],
    ['tensor(0.31,', 0.31],
    ['nan,', 'NaN'],
    ['-nan(ind)', 'NaN'],
    ['inf', 'Infinity'],
  ])('read the loss %j', (text, loss) => {
    const expected = { done: 7, values: { loss }, warnings: [] };
    expect(read(LOSS, `iter 7, loss ${text} lr 3`)).toMatchObject(expected);
  });

  test.each([
    ['5e-05', 0],
    ['6.25', 50],
    ['6,25', 50],
    ['6.25s', 50],
    ['0.625E+01', 50],
    ['00:00:06.25', 50],
  ])('read the time %j', (text, percent) => {
    expect(read(TIME, `Time = ${text}\n`, { total: 12.5 })).toMatchObject({
      percent,
      warnings: [],
    });
  });

  test('read a solver’s time in fractions, and not its ExecutionTime', () => {
    const run = read(
      TIME,
      'Time = 0.005\nExecutionTime = 4.8 s\nTime = 0.12\nExecutionTime = 9 s\n',
      { total: 0.3 },
    );
    expect([run.percent, formatProgress(run)]).toEqual([40, '0.12 of 0.3']);
  });

  test('leave out our own lines, where those share the program’s file', () => {
    expect(read(STEP, 'step 1 of 8\nwarpwatch: job step 7 of 9 running\n').done).toBe(1);
  });

  test('read ffmpeg’s total and count, which are clock times on different lines', () => {
    const job = printing(FFMPEG);
    const [, , live] = job.print(
      '  Duration: 00:02:31.00, start: 0.000000, bitrate: 9 kb/s\n',
      'frame=    0 size=0kB time=N/A bitrate=N/A\rframe=  1 time=-00:00:00.02 speed=1x\r',
      'frame= 1888 size=256kB time=00:01:15.50 bitrate=27.8kbits/s\r',
    );
    expect(live).toMatchObject({
      percent: 50,
      progress: { done: 75, total: 151, unit: 'seconds' },
    });
    expect(job.warnings).toEqual([]);
  });
});

describe('a pattern', () => {
  test.each([
    [String.raw`tokens=(\d+)`, 'tokens=12,345', { done: 12345 }],
    [String.raw`(\d+)/(\d+)`, 'iteration 2001/ 5000', { done: 2001, total: 5000 }],
    [String.raw`(\d+)/(\d+)`, '1,500/3,000', { done: 1500, total: 3000 }],
    [String.raw`^(\d+),(\d+)`, '120,345,678', { done: 120, total: 345 }],
    [String.raw`step (\d+):`, 'step 12: 30 left', { done: 12 }],
    [String.raw`run-(\d+)`, 'run-12', { done: 12 }],
    [String.raw`(\d+)%`, ' 42.5% done', { done: 42 }],
    [String.raw`(\d+) lr (?<lr>[\d.]+)`, '3 lr 5e-05', { values: { lr: 5e-5 } }],
    [
      String.raw`(?:step|it) (\d+) (?<loss>[\d.]+)`,
      'it 3 nan',
      { done: 3, values: { loss: 'NaN' } },
    ],
  ])('%s takes the whole number in %j, and no more', (pattern, text, expected) => {
    expect(read(pattern, text)).toMatchObject({ ...expected, warnings: [] });
  });

  test.each([
    [String.raw`step (\S+)`, 'step 1.2.3', /"1.2.3", which is no count/],
    [String.raw`step (\S+)`, 'step 7B', /"7B", which is no count/],
    [LOSS, 'iter 1, loss high', /"high" for loss, which is no number/],
    [LOSS, 'iter 1, loss 1,234\niter 2, loss 0,987', /comma in "1,234".*decimal comma/],
    [String.raw`of (\d+): (\d+)`, 'of 500: 3', /past the total.*name the groups/],
  ])('%s says at once why it cannot read %j', (pattern, text, words) => {
    const job = printing(pattern);
    job.print(`${text}\n`);
    expect(job.warnings).toEqual([expect.stringMatching(words)]);
  });

  test.each([
    ['backspaces', 'step 3 of 8\b\b\b\b\b\b6 of 8'],
    ['the first column', 'step 3 of 8\x1b[1Gstep 6 of 8'],
    ['steps to the left', 'step 3 of 8\x1b[6D6 of 8'],
    ['a line up', 'step 3 of 8\n\x1b[A\x1b[2Kstep 6 of 8'],
    ['a carriage return', '\rstep 3 of 8\rstep 6 of 8'],
  ])('sees the last drawing of a bar that redraws by %s, and then hangs', async (_, text) => {
    const job = printing(STEP);
    job.print(text);
    await job.poll();
    expect((await job.poll()).done).toBe(6);
  });

  test('waits for the end of a line that a full buffer has cut', async () => {
    const job = printing(String.raw`step (\d+)`);
    job.print('step 1233\nstep 12');
    await job.poll();
    expect((await job.poll()).done).toBe(1233);
    expect(job.print('34\n')[0].done).toBe(1234);
  });
});

describe('a progress file', () => {
  const following = (pattern = STEP, before = '') => {
    const file = join(freshDir(), 'progress');
    writeFileSync(file, before);
    return { file, job: printing(pattern, { file }) };
  };
  const TEXT = 'step 900 of 3000\nstep 1\u00a0500 of 3\u00a0000\n';

  test.each([
    ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
    ['CR', Buffer.from(TEXT.replaceAll('\n', '\r'))],
    ['no last line end', Buffer.from(TEXT.trimEnd())],
    ['a byte-order mark', Buffer.from(`\ufeff${TEXT}`)],
    ['Latin-1', Buffer.from(TEXT, 'latin1')],
    ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ])('with %s gives the same count', async (_, bytes) => {
    const { file, job } = following(`^${STEP}$`);
    writeFileSync(file, bytes);
    expect(await job.poll()).toMatchObject({ done: 1500, total: 3000 });
  });

  test('in another encoding, which a pattern’s letters cannot match, is named as the cause', async () => {
    const { file, job } = following(String.raw`étape (\d+)`);
    writeFileSync(file, Buffer.from('étape 3\n', 'latin1'));
    await job.poll();
    expect(job.warnings[0]).toMatch(/not UTF-8/);
  });

  test.each(['', '\n'])(
    'that is written anew each time is followed, with the end %j',
    async (end) => {
      const { file, job } = following(String.raw`^(\d+)`, `77${end}`);
      expect((await job.poll()).progress).toBeNull();
      for (const done of [1, 10, 11, 12, 120]) {
        writeFileSync(file, `${done}${end}`);
        expect((await job.poll()).done).toBe(done);
      }
    },
  );

  test('that grows gives each line once, and none of an earlier run', async () => {
    const { file, job } = following(STEP, 'step 8 of 8\n'.repeat(30_000));
    for (const done of [1, 2, 3]) {
      appendFileSync(file, `step ${done} of 8\n`);
      expect(await job.poll()).toMatchObject({ done, progress: { scope: 'job' } });
    }
  });
});

describe('epochs', () => {
  const percents = (runs) => runs.map(({ percent }) => percent);

  test.each([
    ['from 1', 1],
    ['from 0', 0],
  ])('and steps make one figure, counted %s', (_, first) => {
    const job = printing(EPOCHS);
    const printed = range(first, first + 3).flatMap((epoch) =>
      range(10, 50, 10).map((step) => `epoch ${epoch}/4 step ${step}/50\n`),
    );
    const runs = job.print(...printed);
    expect(percents(runs)).toEqual([...range(5, 95, 5), 99]);
    expect(runs[11]).toMatchObject({
      ...{ done: 20, total: 50, etaSeconds: expect.closeTo(8, 0) },
      progress: { done: 120, total: 200, epoch: 3, epochs: 4, rate: expect.closeTo(10) },
    });
  });

  test.each([
    ['before', (epoch, steps) => [`Epoch ${epoch}/3`, ...steps]],
    ['after', (epoch, steps) => [...steps, `Epoch ${epoch}/3: loss 0.3`]],
  ])('may have a line of their own, %s their steps', (_, epochOf) => {
    const job = printing(String.raw`Epoch (?<epoch>\d+)/(?<epochs>\d+)|step (\d+)/(\d+)`);
    const steps = range(1, 4).map((step) => `step ${step}/4`);
    const runs = job.print(...lines(...range(1, 3).flatMap((epoch) => epochOf(epoch, steps))));
    const last = runs.slice(5).filter((_, at) => at % 5 === 2);
    expect(last.map(({ progress }) => Math.floor(progress.done / 4))).toEqual([1, 2]);
    expect(isRising(percents(runs.slice(5)))).toBe(true);
    expect(job.end().percent).toBe(100);
  });

  test('are only a label where the steps go on through them', () => {
    const printed = range(1, 8).map((step) => `epoch ${Math.ceil(step / 2)}/4 step ${step}/8\n`);
    const runs = printing(EPOCHS).print(...printed);
    expect(isRising(percents(runs))).toBe(true);
    expect(runs[5]).toMatchObject({ percent: 75, progress: { done: 6, total: 8, epoch: 3 } });
  });

  test('have only begun when their number is printed alone, and have ended beside a result', () => {
    const job = printing(String.raw`Epoch (\d+)/(\d+)`);
    const begun = job.print(...lines(...range(1, 6).map((epoch) => `Epoch ${epoch}/6`)));
    expect(begun.at(-1)).toMatchObject({ done: 6, percent: 83, etaSeconds: expect.closeTo(1, 0) });
    expect(job.end().percent).toBe(100);
    expect(printing(String.raw`Epoch (\d+)/(\d+)`).print('Epoch 3/6 loss 0.3\n')[0].percent).toBe(
      50,
    );
  });

  test('of an unknown number are rounds, with no time left for the job', () => {
    const steps = range(1, 5).map((step) => `step ${step} of 5\n`);
    const runs = printing(STEP).print(...steps, ...steps, ...steps.slice(0, 2));
    expect(runs.at(-1)).toMatchObject({
      ...{ percent: null, etaSeconds: null, notes: [] },
      progress: { scope: 'round', round: 3, percent: 40, etaSeconds: expect.closeTo(3, 0) },
    });
  });

  test('are not begun by ranks that print a little out of step', () => {
    const printed = [10, 9, 20, 19, 30, 29].map((step) => `step ${step} of 100\n`);
    expect(percents(printing(STEP).print(...printed))).toEqual([10, 10, 20, 20, 30, 30]);
  });
});

describe('auto', () => {
  test.each([
    [(n) => `epoch 3/10 step ${40 * n}/200 loss 0.31`, { done: 560, total: 2000, epoch: 3 }, 0.31],
    [(n) => ` iteration     ${500 * n + 1}/    5000 | lm loss: 2.5E+00 |`, { done: 2001 }, 2.5],
    [(n) => `${10 * n + 2}%`, { done: 42, total: 100, unit: '%' }],
    [(n) => `2027-01-04 12:00:0${n} INFO Progress: ${10 * n}% (GPU 9${n}%)`, { done: 40 }],
    [(n) => `iter ${10 * n}: loss 4.2, time 12.5ms, mfu 3${n}.00%`, { done: 40, total: null }, 4.2],
    [(n) => `Train Epoch: 1 [${640 * n}/60000 (${n}%)]\tLoss: 0.5`, { done: 2560, round: 1 }, 0.5],
    [(n) => `Epoch: [0][${n}/391] Time 0.1 Acc@1 ${n}0.0`, { done: 4, total: 391, round: 1 }],
    [(n) => `[1/5][${n}/100] Loss_D: 0.5`, { done: 4, total: 500, epoch: 1 }],
    [(n) => `Epoch(train) [2][${n}/100] loss: 0.5`, { done: 4, round: 2 }, 0.5],
    [(n) => `Train: 0 [ ${n}/100 ( ${n}%)] Loss: 0.5`, { done: 4, round: 1 }, 0.5],
    [(n) => `Processing file ${n} of 1,200`, { done: 4, total: 1200 }],
    [(n) => `Epoch [${n}/10], Loss: 0.25, Accuracy: ${n}0/100`, { done: 4, unit: 'epochs' }, 0.25],
    [(n) => `{'step': ${n}, 'loss': 0.5}`, { done: 4 }, 0.5],
  ])('finds the count in form %#, and says which it took', (lineOf, progress, loss) => {
    const job = printing('auto');
    const run = job.print(...lines(...range(1, 4).map(lineOf))).at(-1);
    expect(run.progress).toMatchObject(progress);
    expect(run.values.loss).toBe(loss);
    expect(job.told.at(-1)).toMatch(/^--progress auto takes the \w+ from lines with ".+"\.$/);
  });

  test.each([
    (n) => `accuracy: ${n}0%`,
    (n) => `GPU ${n}/8 ready, memory ${n}0%`,
    (n) => `2027/01/0${n} started`,
    (n) => `correct ${n}/10`,
    (n) => `best loss so far at step ${n}`,
    (n) => `${n} ms per step ${n}.5ms`,
    () => 'step 3/10',
  ])('takes no count from form %#', (lineOf) => {
    const job = printing('auto');
    job.print(...lines(...range(1, 6).map(lineOf)));
    expect(job.end()).toMatchObject({ progress: null, percent: null });
    expect(job.warnings).toEqual([expect.stringMatching(/found no count.*Give a pattern/)]);
  });

  test('takes neither of two counts that rise side by side, and says so', () => {
    const job = printing('auto');
    job.print(...lines(...range(1, 6).flatMap((n) => [`left ${n}/10`, `right ${n}/50`])));
    expect(job.end().progress).toBeNull();
    expect(job.warnings[0]).toMatch(/since both "\d\/\d0" and "\d\/\d0" rise/);
  });

  test('holds the job’s figure through a validation that prints a count too', () => {
    const epoch = (n) => [
      `Epoch ${n}/3`,
      ...range(1, 10).map((step) => `train step ${step}/10`),
      ...range(1, 3).map((step) => `val step ${step}/3`),
    ];
    const runs = printing('auto').print(...lines(...range(1, 3).flatMap(epoch)));
    const known = runs.flatMap(({ percent }) => percent ?? []);
    expect(isRising(known)).toBe(true);
    expect(runs[26]).toMatchObject({ percent: 66, progress: { beside: { percent: 66 } } });
  });
});
