import { expect, test } from 'vitest';
import { formatStart } from '../../src/core/words/dates.ts';
import { appendLog, end, freshDir, start } from '../support/logs.ts';
import { daysAgo, writeMixedRuns } from '../support/mixed-runs.ts';
import { cli } from '../support/processes.ts';

const [dir, other] = [freshDir(), freshDir()];
writeMixedRuns(dir);
appendLog(other, 'far', start(), end(1, 1));
const list = (...flags) => cli(['list', '--also', other, ...flags], { dir });
const day = formatStart(daysAgo(50)).slice(0, 10);

test.each([
  [
    ['--until', day],
    ['old288', 'old289', 'old290', 'old291', 'old292', 'old293'],
  ],
  [['--since', '4h', '--error'], ['night']],
  [['--since', `${day} 19:00`, '--until', day], ['old288']],
  [['--error', 'no such SHARD'], ['night']],
  [['--state', 'Stalled, lost'], ['monday']],
  [['--match', 'solver 293'], ['old293']],
  [['--place', `${other}/`], [`far@${other}`]],
])('list %s', async (flags, ids) => {
  expect((await list('--json', ...flags)).json().map(({ id }) => id)).toEqual(ids);
});

test('the table has each run’s start, and says when the filters leave nothing', async () => {
  expect((await list('--match', 'old293')).stdout).toContain(`${day} 10:00`);
  expect(await list('--match', 'nothing')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('there are 302'),
  });
});

test.each([
  [['--since', '3/5/2026'], 'such as 2026-03-05'],
  [['--state', 'dead'], 'Choose from live'],
  [['--place', 'gpu1'], '--host or --also'],
  [['--since', 'today', '--until', '7d'], 'not before'],
])('list %s says what to give', async (flags, advice) => {
  expect(await list(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
});
