import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GPU_PYTHON } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';
import { checkProgram, freshDir, output, withApp } from './harness.ts';
import type { Benchmark, Row } from './report.ts';

const PROGRAMS: Record<string, [string, ...string[]]> = {
  'C++': [checkProgram('host_threads'), '3000000'],
  Python: [GPU_PYTHON, join(ROOT, 'examples', 'python', 'host_loop.py'), '200000'],
};

/** From starting a program outside the app until its row is in the window. */
export const appearance: Benchmark = {
  measure() {
    const dir = freshDir();
    return withApp({ dir }, async (page) => {
      await page.getByRole('button', { name: 'Start', exact: true }).waitFor();
      const rows: Row[] = [];
      let runs = 0;
      for (const [sdk, [command, ...args]] of Object.entries(PROGRAMS)) {
        let value = 0;
        for (let turn = 0; turn < 5; turn++) {
          await sleep(turn * 45); // each at another moment of the sweep
          const began = performance.now();
          const ended = output(command, args, dir);
          for (runs++; (await page.locator('[data-run]').count()) < runs;) await sleep(5);
          value = Math.max(value, performance.now() - began);
          await ended;
        }
        rows.push({ what: `${sdk} program to row, worst of 5`, value, unit: 'ms', atMost: 1000 });
      }
      return rows;
    });
  },
};
