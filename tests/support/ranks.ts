import { onTestFinished } from 'vitest';
import { Monitor } from '../../src/monitor/monitor.ts';
import { until } from './processes.ts';

/** Ends the whole of a program that was started with `detached`, once the test is over. */
export function endsWithTheTest(program) {
  onTestFinished(() => {
    try {
      process.kill(-program.child.pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  });
  return program;
}

/** The folder's only row, once `holds` is true of it. */
export async function rowWhen(dir, holds, timeoutMs = 60_000) {
  const monitor = new Monitor({ dir, fold: true });
  let rows = [];
  try {
    return await until(async () => {
      await new Promise((resolve) => setTimeout(resolve, 200));
      await monitor.read();
      rows = monitor.snapshots().filter(({ foldedInto }) => !foldedInto);
      return rows.length === 1 && holds(rows[0]) && rows[0];
    }, timeoutMs);
  } catch (cause) {
    const seen = rows.map(({ state, ranks, stall, quiet }) => ({ state, ranks, stall, quiet }));
    throw new Error(`The rows stayed ${JSON.stringify(seen)}`, { cause });
  } finally {
    await monitor.close();
  }
}

export const summaryOf = (row) => row.ranks?.holdup?.summary ?? '';
