import { utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { appendLog, end, freshDir, logPaths, start } from '../support/logs.ts';
import { cli, startCli, startScenario, until } from '../support/processes.ts';

const stateIn = async (dir) => (await cli(['list', '--json'], { dir })).json()[0].state;

async function endlessJob() {
  const job = startScenario('host', 'endless');
  await until(() => job.runs()[0]?.done > 0);
  return job;
}

describe('a writer', () => {
  test('that was killed is lost, and wait exits 1', async () => {
    const { child, dir, ended } = await endlessJob();
    child.kill('SIGKILL');
    await ended;
    const [{ id, state }] = (await cli(['list', '--json'], { dir })).json();
    expect(state).toBe('lost');
    expect((await cli(['wait', id], { dir })).code).toBe(1);
  });

  test('that was suspended comes back, with no stall', async () => {
    const { child, dir, lines } = await endlessJob();
    child.kill('SIGSTOP');
    utimesSync(logPaths(dir)[0], 0, 0); // as if that had been long ago
    const watch = startCli(['watch', '--json'], { dir });
    expect((await cli(['list', '--json'], { dir })).json()).toMatchObject([
      { state: 'running', rate: null, quiet: { cause: 'suspended' } },
    ]);
    const stoppedAt = performance.now();
    await until(() => performance.now() - stoppedAt > 4000);
    child.kill('SIGCONT');
    const { t } = await until(() => lines().find(({ type }) => type === 'pause'));
    await until(() => watch.json().some(({ elapsedSeconds }) => elapsedSeconds > t));
    expect(new Set(watch.json().map(({ state }) => state))).toEqual(new Set(['running']));
  });

  test('that is alive is neither lost nor stalled through a change of the clock', async () => {
    const { dir } = await endlessJob();
    const settingBack = setInterval(() => utimesSync(logPaths(dir)[0], 0, 0), 0);
    expect(await stateIn(dir).finally(() => clearInterval(settingBack))).toBe('running');
  });
});

describe('wait', () => {
  test.each([
    ['done', 0],
    ['failed', 1],
    ['cancelled', 130],
  ])('exits with the outcome: %s is %i', async (outcome, code) => {
    const dir = freshDir();
    appendLog(dir, 'a', start(), { t: 1, done: 1 });
    const waiting = startCli(['wait', 'a', '--json'], { dir });
    expect(await stateIn(dir)).toBe('running');
    appendLog(dir, 'a', end(2, 2, outcome));
    expect((await waiting.ended).code).toBe(code);
    expect(waiting.json()).toMatchObject([{ state: outcome }]);
  });
});

test('a name full of escape codes is plain text in every view', async () => {
  const dir = freshDir();
  const name = '\x1b]0;x\x07\x9b2J\u202e<b>';
  const path = appendLog(dir, 'a', start({ name }), { type: 'phase', t: 0, name }, end(1, 1));
  for (const args of [['list'], ['replay', path], ['wait', 'a'], ['export', 'a']]) {
    const { stdout } = await cli(args, { dir });
    expect(stdout).toContain('<b>');
    expect(stdout.replace(/\r?\n/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});
