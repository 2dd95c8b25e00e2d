import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { namesItsLine } from '../../bench/verdicts/job.ts';
import { pythonTool } from '../../scripts/lib/python.js';
import { Monitor } from '../../src/monitor/monitor.ts';
import { freshDir } from './logs.ts';
import { checkProgram, until } from './processes.ts';
import { ROOT } from './scratch.ts';

const SCENARIOS = join(ROOT, 'tests', 'python', 'nccl_scenarios.py');

export const rankScenario = (name) => [pythonTool('python'), SCENARIOS, name];

/** Whether `text` names the line that has "stuck:" and this mark. */
export const namesLine = (text, mark) => namesItsLine({ file: SCENARIOS, name: mark }, text);

/** The variables that put a job on the scripted NCCL. */
export function onScriptedNccl(ranks = 3) {
  const dir = freshDir();
  const SITE_PACKAGES = join(dir, 'site-packages');
  mkdirSync(SITE_PACKAGES);
  cpSync(
    join(ROOT, 'tests', 'python', 'scripted_ranks.py'),
    join(SITE_PACKAGES, 'scripted_ranks.py'),
  );
  return {
    ...{ SITE_PACKAGES, MEETING_FILE: join(dir, 'meeting'), GO_FILE: join(dir, 'go') },
    ...{ RANKS: `${ranks}`, LD_LIBRARY_PATH: checkProgram('scripted-driver') },
  };
}

/** What a launcher outside `exec` tells each rank. */
export const asRank = (rank, count) => ({
  ...{ RANK: `${rank}`, WORLD_SIZE: `${count}` },
  ...{ MASTER_ADDR: 'node', MASTER_PORT: '29500' },
});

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
