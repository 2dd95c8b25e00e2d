import { hostname, userInfo } from 'node:os';
import { describe, expect, test } from 'vitest';
import { appendLog, end, freshDir, start } from '../support/logs.ts';
import { CLI, cli, startProgram } from '../support/processes.ts';

const env = { CUDA_VISIBLE_DEVICES: '', DISPLAY: '' };

describe('doctor, with no GPU', () => {
  test('says what is missing, and passes nothing', async () => {
    const program = await cli(['doctor', '--json'], { env });
    const checks = program.json();
    expect([program.code, ...checks.map(({ status }) => status)]).toEqual([
      0,
      'ran',
      'skipped',
      'skipped',
      'ran',
    ]);
    expect(checks[0].findings).toMatchObject([
      { level: 'problem', advice: expect.any(String) },
      { level: 'unchecked', seen: expect.stringContaining('CPU thread') },
    ]);
    expect(
      checks.flatMap(({ findings }) => findings).filter(({ level }) => level === 'ok'),
    ).toEqual([]);
  });

  test('finds where a real X server’s OpenGL lands', async () => {
    const args = ['--auto-servernum', process.execPath, CLI, 'doctor', 'graphics', '--json'];
    const [{ facts }] = (await startProgram('xvfb-run', args, { env }).ended).json();
    expect(facts.contexts[0]).toMatchObject({
      route: 'glx',
      renderer: expect.stringMatching(/pipe/),
      verified: null,
    });
  });

  test('its report for a forum names no user or host', async () => {
    const { stdout } = await cli(['doctor', '--markdown'], { env });
    expect(stdout).toMatch(/^## Warpwatch doctor\n\n- \*\*problem\*\*/);
    expect(stdout).not.toMatch(new RegExp(`\\b(${hostname()}|${userInfo().username})\\b`));
  });

  test('never tests across roots without the test itself being asked for', async () => {
    expect((await cli(['doctor', 'peers', '--across-roots'], { env })).code).toBe(2);
  });
});

test('a failed run shows the words of explain', async () => {
  const [{ meaning, causes, advice }] = (
    await cli(['explain', 'cudaErrorAssert', '--json'])
  ).json();
  const log = appendLog(
    freshDir(),
    'a',
    start(),
    end(1, 1, 'failed', { error: { code: 710, name: 'x' } }),
  );
  const { stdout } = await cli(['replay', log]);
  for (const text of [meaning, causes, advice]) expect(stdout).toContain(text);
  expect(await cli(['explain', '12345'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no explanation for "12345".*such as 700/),
  });
});
