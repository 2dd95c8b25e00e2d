import { expect, test } from 'vitest';
import { ReportTotals } from '../../src/exec/gpu/report-totals.ts';
import { RankTable } from '../../src/exec/ranks/rank-table.ts';

/** Above any system's highest, so these processes have ended. */
const FIRST_PID = 5_000_000;

const RAISED = `Traceback (most recent call last):
  File "/me/train.py", line 10, in <module>
    mp.spawn(main, nprocs=3)
torch.multiprocessing.spawn.ProcessRaisedException: 

-- Process 2 terminated with the following error:
Traceback (most recent call last):
  File "/me/train.py", line 7, in main
    raise ValueError("bad label")
ValueError: bad label
`;

test.each([
  [RAISED, 2, { exception: 'ValueError: bad label', place: { line: 7 } }],
  ['ProcessExitedException: process 1 terminated with signal SIGKILL', 1, { wasKilled: true }],
  [`ChildFailedError:\nRoot Cause:\n  exitcode  : 4 (pid: ${FIRST_PID})`, 0, { exitCode: 4 }],
])('a launcher’s exception names a rank that left no word: %#', (traceback, index, end) => {
  const table = new RankTable(new ReportTotals());
  table.take([0, 1, 2].map((one) => ({ pid: FIRST_PID + one, index: one, count: 3, weight: 1 })));
  table.noteEnds(5, () => null);
  table.blameSilentRank(traceback);
  const blamed = table.all.filter(({ facts: { end } }) => end.wasKilled || end.exitCode);
  expect(blamed).toMatchObject([{ index, facts: { end } }]);
});
