import { join } from 'node:path';
import { pythonTool } from '../scripts/lib/python.js';
import { checkProgram, startProgram } from '../tests/support/processes.ts';
import { ROOT } from '../tests/support/scratch.ts';
import { expect, test } from './fixtures.ts';

const PROGRAMS = {
  'primes in C++': [checkProgram('host_threads')],
  'primes in Python': [pythonTool('python'), join(ROOT, 'examples', 'python', 'host_loop.py')],
};

for (const [name, [command, ...args]] of Object.entries(PROGRAMS)) {
  test(`${name}, started outside the app, appears and stops with its result`, async ({ app }) => {
    await expect(app.page.getByRole('button', { name: 'Start', exact: true })).toBeEnabled();
    const program = startProgram(command, [...args, '10000000000'], { dir: app.dir });
    await expect(app.row(name)).toContainText('running');
    await expect.poll(() => program.runs()[0].done).toBeGreaterThan(1000);

    await app.row(name).getByRole('button', { name: 'Cancel' }).click();
    await expect(app.row(name)).toContainText('cancelled');
    const { code, stdout } = await program.ended;
    const [{ done, results }] = program.runs();
    expect([code, stdout]).toEqual([0, `${results.primes} primes below ${done}\n`]);
    await app.row(name).click();
    await expect(app.page.getByRole('region', { name: 'Result' })).toContainText(
      results.primes.toLocaleString('en-US'),
    );
  });
}
