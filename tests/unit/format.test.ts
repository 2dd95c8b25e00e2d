import { expect, test } from 'vitest';
import { parseSeconds } from '../../src/core/contracts/workloads.ts';
import { formatDuration, formatEta, formatRate } from '../../src/core/words/format.ts';

test.each([
  [null, '–'],
  [0.002, '0.120/min'],
  [9, '9.00/s'],
  [999_999, '1.00M/s'],
  [2.5e10, '25.0G/s'],
])('a rate of %s reads %s', (rate, text) => expect(formatRate(rate)).toBe(text));

test.each([
  [null, '–'],
  [59.9, '0:59'],
  [3723, '1h 02m'],
  [187_200, '2d 04h'],
])('%s seconds read %s', (seconds, text) => expect(formatDuration(seconds)).toBe(text));

test('an ETA never reads 0:00', () => expect(formatEta(0.2)).toBe('0:01'));

test.each([
  ['5', 5],
  [' 2.5 s', 2.5],
  ['.5', 0.5],
  ['１０', 10],
  ['', null],
  ['0', null],
  ['-1', null],
  ['0x10', null],
  ['1,500', null],
  ['5m', null],
  ['86401', null],
])('a length of %j is %s', (text, seconds) => expect(parseSeconds(text)).toBe(seconds));
