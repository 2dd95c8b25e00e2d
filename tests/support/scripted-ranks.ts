import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesItsLine } from '../../bench/verdicts/job.ts';
import { pythonTool } from '../../scripts/lib/python.js';
import { freshDir } from './logs.ts';
import { checkProgram } from './processes.ts';
import { ROOT } from './scratch.ts';

const SCENARIOS = join(ROOT, 'tests', 'python', 'nccl_scenarios.py');

/** A stand-in for a barrier that the other ranks never reach. */
const GLOO_BARRIER = `import _thread
def barrier(seconds):
    lock = _thread.allocate_lock()
    lock.acquire(), lock.acquire(timeout=seconds)
    raise RuntimeError("Timed out waiting for recv operation to complete")
`;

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
  mkdirSync(join(SITE_PACKAGES, 'torch', 'distributed'), { recursive: true });
  writeFileSync(join(SITE_PACKAGES, 'torch', 'distributed', 'distributed_c10d.py'), GLOO_BARRIER);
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
