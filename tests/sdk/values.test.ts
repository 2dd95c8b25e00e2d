import { describe, expect, test } from 'vitest';
import { cli, scenario } from '../support/processes.ts';
import { idOf } from '../support/stuck.ts';

const valuesIn = (job) => job.lines().filter(({ type }) => type === 'value');

describe.each([
  ['C++', 'host', 'scripted'],
  ['Python', 'python/value', 'python/value'],
])('values from the %s SDK', (_, onHost, inKernel) => {
  test('are paced, keep a spike and a NaN, and reach every view', async () => {
    const job = await scenario(onHost, 'gives_values', { env: { WARPWATCH_BAR: '1' } });
    const [lines, id, { dir }] = [valuesIn(job), await idOf(job), job];
    expect(lines.length).toBeLessThan(1000);
    expect(Math.max(...lines.map(({ high = 0 }) => high))).toBe(1e6);
    expect(job.runs()).toMatchObject([
      { values: { loss: 1e-5 }, brokenValues: [expect.stringContaining('loss became NaN')] },
    ]);
    expect(job.stderr).toMatch(/loss 1e-0?5/);
    expect((await cli(['list'], { dir })).stdout).toContain('loss 1e-5');
    expect((await cli(['export', id], { dir })).stdout).toMatch(
      /^[^\n]*,"loss"\r\n[^]*,0\.00001\r\n$/,
    );
    expect((await cli(['metrics', '--once'], { dir })).stdout).toMatch(
      /run_value\{.*value="loss"\} 0\.00001/,
    );
  });

  test('a kernel’s spike outlives the stores after it, and 0 is a value', async () => {
    const lines = valuesIn(await scenario(inKernel, 'kernel_gives_values'));
    expect([
      Math.max(...lines.flatMap(({ high = 0, value }) => [high, value])),
      lines.at(-1).value,
    ]).toEqual([1024, 0]);
  });
});
