// Each cause of a hang among ranks: the real wrapper and library, on a scripted driver and NCCL.
import { expect, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { startExec } from '../support/exec.ts';
import { checkProgram } from '../support/processes.ts';
import { endsWithTheTest, rowWhen, summaryOf } from '../support/ranks.ts';
import { namesLine, onScriptedNccl, rankScenario } from '../support/scripted-ranks.ts';

const start = (command, ranks, env = {}) =>
  endsWithTheTest(
    startExec(['--', ...command], { env: { ...onScriptedNccl(ranks), ...env }, detached: true }),
  );

test.each([
  ['loader_without_blocking', 3, 1, /^Ranks 0 and 2 have waited \S+ in all-reduce 6 for rank 1/],
  ['never_joins', 3, 2, /^Ranks 0 and 1 have waited \S+ in NCCL’s set-up for rank 2/],
  ['behind_a_subgroup', 4, 3, /^Ranks 0–2 have waited .* for rank 3|; ranks 0 and 1 wait in turn/],
  ['grouped_ring', 3, 1, /for rank 1/],
  ['in_a_graph', 3, 1, /^Ranks 0 and 2 have waited \S+ in all-reduce \d+ for rank 1/],
])('%s names the rank that has not come, and its line', async (name, ranks, rank, words) => {
  const { dir } = start(rankScenario(name), ranks);
  const row = await rowWhen(
    dir,
    (row) => words.test(summaryOf(row)) && namesLine(summaryOf(row), 'loader'),
  );
  expect(row).toMatchObject({
    state: 'running',
    ranks: { count: ranks, straggler: { rank }, holdup: { cause: 'absent' } },
  });
});

test('two ranks that both send first are a circle', async () => {
  const { dir } = start(rankScenario('sends_first'), 2);
  const row = await rowWhen(dir, (row) => namesLine(summaryOf(row), 'send'));
  expect(row.ranks.holdup.cause).toBe('circle');
  expect(summaryOf(row)).toContain('rank 0 for rank 1 in a send');
});

test('a transfer that hangs blames no rank', async () => {
  const { dir } = start(rankScenario('trains'), 3, { SCRIPTED_NCCL: 'broken' });
  const { ranks } = await rowWhen(dir, (row) => row.ranks?.holdup?.cause === 'transfer');
  expect(ranks.straggler).toBeNull();
  expect(ranks.holdup.summary).toMatch(/^Every rank has arrived at all-reduce 1/);
});

test('a rank whose own kernel hangs is not waiting for the others', async () => {
  const { dir } = start(rankScenario('kernel_hangs'), 3);
  const row = await rowWhen(dir, (row) => /kernel scan/.test(summaryOf(row)));
  expect(row.ranks.straggler.rank).toBe(1);
  expect(row.ranks.groups.map(({ role, ranks }) => [role, ranks.flat()])).toEqual([
    ['holds', [1, 1]],
    ['waits', [0, 0, 2, 2]],
  ]);
});

test('a rank that has finished early is named, with advice', async () => {
  const { dir } = start(rankScenario('leaves_early'), 3);
  const { ranks } = await rowWhen(dir, (row) => /for rank 2, which has fin/.test(summaryOf(row)));
  expect(ranks.holdup.advice).toContain('fewer batches');
});

const LOADS_IT_LOCALLY = `import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_scenario(b"broadcasts_alone")`;

test.each([
  ['a program', () => [checkProgram('nccl_scenarios'), 'broadcasts_alone']],
  [
    'an extension',
    () => [pythonTool('python'), '-c', LOADS_IT_LOCALLY, checkProgram('libnccl_extension.so')],
  ],
])('%s that is linked with NCCL has ranks, with no launcher', async (_, command) => {
  const row = await rowWhen(start(command(), 3).dir, (row) => row.ranks?.holdup);
  expect(row.ranks).toMatchObject({ straggler: { rank: 2 }, holdup: { cause: 'mismatch' } });
  expect(summaryOf(row)).toMatch(/^Rank 2 called broadcast of 500 float32.*all-reduce of 100,000/);
});

test('a linked program that splits its communicator ends as it would alone', async () => {
  expect(await start([checkProgram('nccl_scenarios'), 'healthy'], 3).ended).toMatchObject({
    code: 0,
  });
});

test('a suspended rank is named as that', async () => {
  const { dir } = start(rankScenario('suspended'), 3);
  const row = await rowWhen(dir, (row) => summaryOf(row) && row.quiet?.cause === 'peers');
  expect(row.quiet.summary).toMatch(/for rank 2, which is suspended/);
});

test('a rank that is late at each step is named, with its cost and its line', async () => {
  const { dir } = start(rankScenario('straggler'), 3);
  const row = await rowWhen(dir, (row) => namesLine(row.ranks?.late?.summary ?? '', 'straggler'));
  expect(row).toMatchObject({ state: 'running', ranks: { straggler: { rank: 2 }, holdup: null } });
  expect(row.ranks.late.summary).toMatch(/^Rank 2 arrives last in \d+% of steps, and costs the/);
});
