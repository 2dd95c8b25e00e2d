import { spawnSync } from 'node:child_process';
import { describe } from 'vitest';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { cli } from '../support/processes.ts';

const probe = await cli(['run', 'counter', '--backend', 'cuda', '--seconds', '0.1', '--json']);
const { error } = probe.json().at(-1);
const absent = error?.name === 'NoUsableGpu';

// `npm run test:gpu` must not pass by skipping.
if (absent && process.env.WARPWATCH_REQUIRE_GPU) throw new Error(error.message);

export const describeOnGpu = describe.skipIf(absent);

export function pythonLacks(...modules) {
  const probe =
    'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))';
  const lacks = absent || spawnSync(GPU_PYTHON, ['-c', probe, ...modules]).status !== 0;
  if (lacks && process.env.WARPWATCH_REQUIRE_GPU) {
    throw new Error(`${GPU_PYTHON} lacks ${modules.join(' or ')}. Install it, or set PYTHON.`);
  }
  return lacks;
}
