import { expect, test } from 'vitest';
import { arrange, familiesOf, NEWEST_FIRST } from '../../src/core/listing/arrangement.ts';
import { parseWhen } from '../../src/core/listing/filter.ts';
import { formatEnd, formatStart } from '../../src/core/words/dates.ts';
import { end, snapshotOf, start } from '../support/logs.ts';

const NOW = new Date(2026, 2, 10, 15, 0).getTime();
const spanOf = (text) =>
  parseWhen(text, NOW)?.map((at) => formatStart(new Date(at).toISOString())) ?? null;

test.each([
  [
    ['2026-03-05', ' 2026/3/5 ', '2026.03.05', '２０２６-０３-０５'],
    '2026-03-05 00:00',
    '2026-03-06 00:00',
  ],
  [
    ['2026-03-05 14:30', '2026-03-05T14:30:00', '2026-03-05 2:30 PM'],
    '2026-03-05 14:30',
    '2026-03-05 14:30',
  ],
  [['Yesterday'], '2026-03-09 00:00', '2026-03-10 00:00'],
  [['2h', '120 min', '2 hours ago'], '2026-03-10 13:00', '2026-03-10 13:00'],
])('%s name one time', (texts, from, to) => {
  for (const text of texts) expect(spanOf(text), text).toEqual([from, to]);
});

test('a time with its zone is that instant', () => {
  expect(parseWhen('2026-03-05T14:30:00.000Z', NOW)[0]).toBe(Date.UTC(2026, 2, 5, 14, 30));
  expect(parseWhen('2026-03-05T14:30:00+02:00', NOW)[0]).toBe(Date.UTC(2026, 2, 5, 12, 30));
});

test.each(['3/5/2026', '2026-02-30', '7', '2026', '', '2026-03-05 25:61'])(
  '"%s" is refused',
  (text) => {
    expect(spanOf(text)).toBeNull();
  },
);

test('a long wait has the time of day that it ends', () => {
  expect([599, 1800, 86_400].map((seconds) => formatEnd(seconds, NOW))).toEqual([
    null,
    '15:30',
    expect.stringMatching(/^\S+ 15:00$/),
  ]);
});

test('runs that name each other, or outlive their command, still have rows', () => {
  const run = (id, parent, ...lines) => ({ ...snapshotOf([start({ parent }), ...lines]), id });
  const families = familiesOf([
    run('a', 'b'),
    run('b', 'a'),
    run('daemon', 'over'),
    run('over', null, end(1, 1)),
  ]);
  const entries = arrange(families, {
    filter: {},
    sort: NEWEST_FIRST,
    unfolded: new Set(),
    now: NOW,
  });
  expect(entries.map(({ key }) => key)).toEqual(['/Live', 'a', 'b', 'daemon', '/No date', 'over']);
});
