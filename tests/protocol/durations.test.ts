import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLimit } from '../../src/core/log/duration.ts';
import { startScenario } from '../support/processes.ts';

const TYPED = {
  '90': 90,
  '90s': 90,
  '10m': 600,
  '1h30m': 5400,
  ' 1H 30Min\r': 5400,
  '1.5 hours': 5400,
  '.5m': 30,
  '2d': 172_800,
  // Each of these could mean two things, or nothing that is of use.
  '10:00': null,
  '1h30': null,
  '1,5h': null,
  '500ms': null,
  '0': null,
  '-5': null,
  '1e3': null,
  '1001d': null,
  never: null,
};

test.each(Object.entries(TYPED))('%j is %s seconds', (typed, seconds) => {
  expect(parseLimit(typed)).toBe(seconds);
});

test.each(['host', 'python/host'])('%s reads a limit as the command line does', async (kind) => {
  const piece = fc.constantFrom('1', '30', '.', ' ', 's', 'm', 'H', 'min', 'days', ',', '-', ':');
  const madeUp = fc.sample(fc.array(piece, { minLength: 1, maxLength: 6 }), {
    seed: 15,
    numRuns: 3000,
  });
  const texts = [...Object.keys(TYPED), ...madeUp.map((pieces) => pieces.join(''))];
  const program = startScenario(kind, 'reads_limits');
  program.child.stdin.end(texts.map((text) => `${text.replace('\r', ' ')}\n`).join(''));
  const read = (await program.ended).stdout.trim().split('\n');
  const inMs = (seconds) => Math.round(seconds * 1000);
  expect(texts.map((text, i) => [text, inMs(read[i])])).toEqual(
    texts.map((text) => [text, inMs(parseLimit(text))]),
  );
});
