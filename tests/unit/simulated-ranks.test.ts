import { expect, onTestFinished, test } from 'vitest';
import { startSimulatedJob } from '../../bench/ranks/simulated.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import { freshDir } from '../support/logs.ts';

test('the logs of 1,024 ranks lead through two communicators to one, in a few groups', async () => {
  const dir = freshDir();
  onTestFinished(startSimulatedJob(dir, 1024, 777));
  const monitor = new Monitor({ dir, fold: true });
  await monitor.read();
  const [{ ranks }] = monitor.snapshots().filter(({ foldedInto }) => !foldedInto);
  await monitor.close();
  expect(ranks.straggler).toMatchObject({ rank: 777, host: 'node97' });
  expect(ranks.holdup.summary).toMatch(
    /^134 ranks .* for rank 777, .*; 889 ranks .* wait in turn$/,
  );
  expect(ranks.groups.map(({ role, waitsFor }) => [role, waitsFor.flat()])).toEqual([
    ['holds', []],
    ['waits', [777, 777]],
    ['waits', [776, 776, 778, 783]],
  ]);
});
