import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { expect, test } from 'vitest';
import { cli, isRunning, startCli, until } from './processes.ts';

/** The built-in workloads through the real CLI and addon, on the CPU or on a GPU. */
export function workloadCases(backend) {
  const args = (name, seconds) => [
    'run',
    name,
    '--backend',
    backend,
    '--seconds',
    seconds,
    '--json',
  ];

  async function run(name, seconds = '0.5', options = {}) {
    const program = await cli(args(name, seconds), options);
    return { ...program, last: program.json().at(-1) };
  }

  async function underWay(name, seconds = '600') {
    const program = startCli(args(name, seconds));
    const { id, pid } = await until(() => program.json().find(({ done }) => done > 0));
    return { program, id, pid, dir: program.dir };
  }

  test.each(['counter', 'matmul', 'photons', 'nbody', 'mandelbrot'])(
    '%s ends at exactly its total, and checks its result',
    async (name) => {
      const { code, last } = await run(name);
      expect(last).toMatchObject({ name, backend, state: 'done', percent: 100, error: null });
      expect(last.done).toBe(last.total);
      expect(last.results.checked).toBeTypeOf('string');
      expect(code).toBe(0);
    },
  );

  test('solver converges, with a time left on the way, and checks its result', async () => {
    const program = await run('solver', '2');
    expect(program.last).toMatchObject({
      state: 'done',
      total: null,
      percent: 100,
      convergence: { trend: 'reached' },
    });
    expect(program.last.results.checked).toBeTypeOf('string');
    expect(program.json().some(({ etaSeconds, percent }) => etaSeconds > 0 && percent < 90)).toBe(
      true,
    );
  });

  test('photons agrees with van de Hulst', async () => {
    const { results, total } = (await run('photons', '1')).last;
    const allowed = (share) => 5 * Math.sqrt((share * (1 - share)) / total) + 1e-5;
    expect(Math.abs(results.reflectance - 0.09739)).toBeLessThan(allowed(0.09739));
    expect(Math.abs(results.transmittance - 0.66096)).toBeLessThan(allowed(0.66096));
  });

  test('mandelbrot leaves a picture, black at the origin and lit outside the set', async () => {
    const { dir, last } = await run('mandelbrot');
    const { width, data } = PNG.sync.read(readFileSync(join(dir, `${last.id}.png`)));
    const pixel = (x, y) => [...data.subarray((y * width + x) * 4, (y * width + x + 1) * 4)];
    expect(pixel(440, 240)).toEqual([0, 0, 0, 255]);
    expect(pixel(520, 240)[2]).toBeGreaterThan(50);
  });

  test('early-exit ends at 40%', async () => {
    const { code, last } = await run('early-exit');
    expect(last).toMatchObject({ state: 'done', done: 400, total: 1000, percent: 40 });
    expect(code).toBe(0);
  });

  test('fault fails near 37% with its cause, and the next run works', async () => {
    const { code, last, dir, stderr } = await run('fault', '1');
    expect(last.state).toBe('failed');
    // A crash on the CPU takes the writer with it, which on a busy machine may be behind.
    expect(last.percent).toBeGreaterThanOrEqual(backend === 'cuda' ? 37 : 25);
    expect(last.percent).toBeLessThanOrEqual(37);
    expect(stderr).toContain(backend === 'cuda' ? 'cudaErrorIllegalAddress (700)' : 'SIGSEGV');
    expect(code).toBe(1);
    expect((await run('counter', '0.1', { dir })).code).toBe(0);
  });

  test.each(['matmul', 'photons', 'nbody', 'mandelbrot'])('Ctrl+C cancels %s', async (name) => {
    const { program } = await underWay(name);
    program.child.kill('SIGINT');
    expect((await program.ended).code).toBe(130);
    expect(program.json().at(-1)).toMatchObject({ state: 'cancelled', error: null });
  });

  test('a cancelled run keeps its partial result', async () => {
    const { program, id, dir } = await underWay('photons');
    await until(() => program.json().at(-1).done > 100_000);
    expect((await cli(['cancel', id], { dir })).code).toBe(0);
    expect((await program.ended).json().at(-1).results.transmittance).toBeCloseTo(0.661, 1);
  });

  test('stall stays "cancelling" until it is force-stopped', async () => {
    const { program, id, pid, dir } = await underWay('stall', '0.5');
    await until(() => program.json().at(-1).done === 1023);
    const asked = await cli(['cancel', id, '--json'], { dir });
    expect(asked.json()).toMatchObject([{ state: 'cancelling', percent: 99 }]);
    expect(asked.stderr).toContain('--force');

    const forced = await cli(['cancel', id, '--force', '--json'], { dir });
    expect(forced.json()).toMatchObject([{ state: 'cancelled', done: 1023 }]);
    expect((await program.ended).code).toBe(130);
    expect(isRunning(pid)).toBe(false);
  });

  test('a killed CLI leaves no orphan', async () => {
    const { program, pid } = await underWay('stall', '0.5');
    expect(isRunning(pid)).toBe(true);
    program.child.kill('SIGKILL');
    await until(() => !isRunning(pid));
  });
}
