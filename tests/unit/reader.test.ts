import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainSample } from '../../src/core/log/plain-sample.ts';
import { parseLine } from '../../src/core/log/schema.ts';
import { LogReader } from '../../src/core/log/reader.ts';
import { RunTracker, UNOBSERVED } from '../../src/core/run/tracker.ts';
import { Silence } from '../../src/core/verdict/silence.ts';
import { hasEnded } from '../../src/core/verdict/state.ts';
import { end, jsonLines, snapshotOf, start, steady, track } from '../support/logs.ts';

const SEEDED = { seed: 1, numRuns: 200 };
const LINES = [
  start({ name: 'héllo 世界 🚀', total: 100 }),
  { t: 1, done: 10 },
  { type: 'note', message: 'a } brace' },
  { type: 'result', name: 'π', value: 3.14 },
  { t: 2, done: 60 },
  end(3, 100),
];
const TEXT = jsonLines(LINES);
const BYTES = Buffer.from(TEXT);
const WHOLE = snapshotOf(TEXT);

describe('a log cut at every byte', () => {
  test('reads the same in two pieces', () => {
    for (let at = 0; at <= BYTES.length; at++) {
      expect(snapshotOf([BYTES.subarray(0, at), BYTES.subarray(at)])).toEqual(WHOLE);
    }
  });

  test('shows just its whole lines, and the end only once that is whole', () => {
    for (let at = 1; at < BYTES.length; at++) {
      const piece = BYTES.subarray(0, at);
      const whole = at === BYTES.length - 1 ? TEXT : piece.toString().replace(/[^\n]*$/, '');
      expect(snapshotOf([piece])).toEqual(snapshotOf(whole));
    }
  });
});

describe('a log that was saved on Windows or edited', () => {
  test.each([
    ['a byte-order mark', `\ufeff${TEXT}`],
    ['CRLF', TEXT.replaceAll('\n', '\r\n')],
    ['blank lines', `\n \n${TEXT.replaceAll('\n', '\n\n')}`],
    ['no last newline', TEXT.trimEnd()],
    ['all of those', `\ufeff${TEXT.replaceAll('\n', '\r\n\r\n').trimEnd()}`],
    [
      'lines and fields from a later version',
      TEXT.replace('\n', '\n{"type":"new"}\n').replace('"t":1', '"x":[],"t":1'),
    ],
  ])('is the same run with %s', (_, text) => expect(snapshotOf(text)).toEqual(WHOLE));

  test.each([
    ['broken', '{"t":1.5,"do'],
    ['negative', '{"t":1.5,"done":-1}'],
    ['huge', JSON.stringify({ type: 'note', message: 'x'.repeat(3 << 20) })],
  ])('skips and counts a %s line', (_, line) => {
    const bytes = Buffer.from(TEXT.replace('\n', `\n${line}\n`));
    const pieces = Array.from({ length: Math.ceil(bytes.length / 65_536) }, (_, i) =>
      bytes.subarray(i * 65_536, (i + 1) * 65_536),
    );
    for (const log of [[bytes], pieces])
      expect(snapshotOf(log)).toEqual({
        ...WHOLE,
        skippedLines: 1,
        warnings: [expect.stringMatching(/^Line 2 was skipped/)],
      });
  });

  test('says that its count ran backwards, and makes no rate of it', () => {
    expect(snapshotOf([start({ total: 100 }), ...steady(0, 5, 10), end(6, 20)])).toMatchObject({
      done: 20,
      rate: null,
      notes: [expect.stringContaining('ran backwards'), expect.stringContaining('ended early')],
    });
  });
});

const count = fc.oneof(fc.nat(2000), fc.bigInt(0n, 2n ** 64n - 1n).map(String));
const step = fc.oneof(
  fc.double({ min: 0, max: 2, noNaN: true }),
  fc.integer({ min: -5, max: 500 }),
);
const anyLine = fc.oneof(
  { weight: 12, arbitrary: fc.record({ done: count }) },
  fc.record({
    type: fc.constantFrom('phase', 'note', 'cancel', 'pause', 'start', 'total', 'other'),
    name: fc.string({ unit: 'binary' }),
    message: fc.string({ unit: 'binary' }),
    seconds: fc.nat(100),
    total: count,
  }),
  fc.jsonValue(),
);
const anyLog = fc
  .tuple(fc.option(count), fc.array(fc.tuple(step, anyLine), { maxLength: 60, size: 'max' }))
  .map(([total, steps]) => {
    let t = 0;
    const timed = ([seconds, line]) =>
      line?.constructor === Object ? { t: (t += seconds), ...line } : line;
    return [start({ total }), ...steps.map(timed)];
  });
const anyEnd = fc
  .tuple(count, fc.constantFrom('done', 'cancelled', 'failed'))
  .map(([done, outcome]) => end(1e5, done, outcome));

describe('whatever a log holds', () => {
  test('no snapshot shows an impossible number, or a control code', () => {
    const holds = (lines) => {
      const tracker = new RunTracker('id');
      let elapsed = 0;
      new LogReader((line) => {
        tracker.take(line);
        const run = tracker.snapshot(UNOBSERVED);
        for (const value of Object.values(run).filter((one) => typeof one === 'number')) {
          expect(value >= 0 && value < Infinity).toBe(true);
        }
        expect(run.percent ?? 0).toBeLessThan(100);
        expect(run.elapsedSeconds).toBeGreaterThanOrEqual(elapsed);
        elapsed = run.elapsedSeconds;
        if (run.state !== 'running') expect(run.etaSeconds).toBeNull();
        const range = [run.etaLowSeconds, run.etaSeconds, run.etaHighSeconds];
        expect(range).toEqual(range.toSorted((a, b) => a - b));
        expect([run.phase, ...run.notes].join('')).not.toMatch(/\p{Cc}/u);
      }).push(Buffer.from(jsonLines(lines)));
    };
    fc.assert(fc.property(anyLog, holds), SEEDED);
  });

  test('only an end line ends a run, and nothing after it counts', () => {
    const holds = (lines, last, more, lost) => {
      expect(hasEnded(snapshotOf(lines, { lost }).state)).toBe(false);
      expect(snapshotOf([...lines, last], { lost }).state).toBe(last.outcome);
      expect(snapshotOf([...lines, last, ...more])).toEqual(snapshotOf([...lines, last]));
    };
    fc.assert(fc.property(anyLog, anyEnd, anyLog, fc.boolean(), holds), SEEDED);
  });

  test('it reads the same however it arrives', () => {
    const holds = (lines, cuts) => {
      const bytes = Buffer.from(jsonLines(lines));
      const at = [0, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b)];
      const pieces = at.map((from, i) => bytes.subarray(from, at[i + 1]));
      expect(snapshotOf(pieces)).toEqual(snapshotOf(lines));
    };
    fc.assert(fc.property(anyLog, fc.array(fc.nat()), holds), SEEDED);
  });

  test('skimming an ended log gives the same counts, state and skipped lines', () => {
    const facts = (tracker) => ({ ...tracker.snapshot(UNOBSERVED), notes: null, rate: null });
    const holds = (lines, last) => {
      const skimmed = new RunTracker('id');
      const reader = Object.assign(new LogReader(skimmed.take.bind(skimmed)), { skims: 'ended' });
      reader.push(Buffer.from(jsonLines([...lines, last])));
      expect(facts(skimmed)).toEqual(facts(track([...lines, last])));
    };
    fc.assert(fc.property(anyLog, anyEnd, holds), SEEDED);
  });
});

test('silence counts only while we were awake to hear it', () => {
  const silence = new Silence(0, 0);
  silence.look(3600, false);
  expect(silence.tooLong).toBe(false);
  for (let second = 1; second <= 11; second++) silence.look(3600 + second, false);
  expect(silence.tooLong).toBe(true);
  silence.look(3612, true);
  expect(silence.tooLong).toBe(false);
});

test('the quick way reads a sample as the schema does, and leaves it all else', () => {
  const digits = fc.stringMatching(/^[1-9]\d{0,17}$/);
  const noise = fc.constantFrom('', '', '', '.', '-', 'e3', ' ', '"', ',"part":0.5');
  fc.assert(
    fc.property(
      digits,
      fc.stringMatching(/^(\.\d{0,6})?$/),
      digits,
      noise,
      noise,
      (whole, decimals, done, a, b) => {
        const line = `{"t":${whole}${decimals}${a},"done":${done}${b}}`;
        const quick = plainSample(`x\n${line}\n`, 2, 2 + line.length);
        if (quick) expect(quick).toEqual(parseLine(line));
      },
    ),
    { seed: 19, numRuns: 2000 },
  );
  expect(plainSample('{"t":1.250,"done":7}', 0, 20)).toEqual({ type: 'sample', t: 1.25, done: 7n });
});
