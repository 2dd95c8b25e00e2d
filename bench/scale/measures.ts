import { setTimeout as sleep } from 'node:timers/promises';
import type { ElectronApplication } from '@playwright/test';
import type { Row } from '../report.ts';

export async function timed(action: () => unknown): Promise<number> {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

/** Percent of one core that each kind of the app's processes uses while `action` lasts. */
export async function coreShares(
  electron: ElectronApplication,
  action: () => Promise<unknown>,
): Promise<{ main: number; all: number }> {
  const used = async (): Promise<[number, number]> => {
    const processes = await electron.evaluate(({ app }) => app.getAppMetrics());
    const seconds = processes.map(({ cpu }) => cpu.cumulativeCPUUsage ?? NaN);
    return [
      seconds[processes.findIndex(({ type }) => type === 'Browser')] ?? NaN,
      seconds.reduce((a, b) => a + b),
    ];
  };
  const before = await used();
  const ms = await timed(action);
  const after = await used();
  return { main: ((after[0] - before[0]) * 1e5) / ms, all: ((after[1] - before[1]) * 1e5) / ms };
}

/** Call it once the runs are shown. V8 collects what loading left behind in the first minute. */
export async function idleRows(electron: ElectronApplication, runs: string): Promise<Row[]> {
  await sleep(20_000);
  const rows: Row[] = [];
  for (const minute of ['first', 'second']) {
    const { all } = await coreShares(electron, () => sleep(60_000));
    const what = `The idle app, with ${runs}: ${minute} minute`;
    rows.push({ what, value: all, unit: '% core', atMost: 1 });
  }
  return rows;
}
