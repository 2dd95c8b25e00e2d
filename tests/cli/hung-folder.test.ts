import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { appendLiveLog, appendLog, end, freshDir, start } from '../support/logs.ts';
import { CLI, isRunning, startCli, startProgram, until } from '../support/processes.ts';
import { compileShim } from '../support/shims.ts';

const LD_PRELOAD = compileShim('hung_folder');
let dir, bad, good, env;
beforeEach(() => {
  [dir, bad, good] = [freshDir(), freshDir(), freshDir()];
  env = { LD_PRELOAD, HANG_DIR: bad, HANG_SWITCH: join(freshDir(), 'hangs') };
  // More than Node has threads for files.
  for (const id of 'abcdefgh') appendLiveLog(bad, id, start(), { t: 1, done: 1 });
  appendLiveLog(dir, 'own', start(), { t: 1, done: 1 });
  appendLiveLog(good, 'other', start(), { t: 1, done: 1 });
});
const hang = () => writeFileSync(env.HANG_SWITCH, '');
const startWithBoth = (...args) => startCli([...args, '--also', bad, '--also', good], { dir, env });
const childrenOf = ({ child: { pid } }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);

test('list shows the other places, names the folder that hangs, and exits', async () => {
  hang();
  const list = startWithBoth('list', '--json');
  await until(() => list.code !== undefined);
  expect(list.json().map(({ id }) => id)).toEqual([`other@${good}`, 'own']);
  expect(list.stderr).toMatch(new RegExp(`^warpwatch: ${bad}: The folder does not answer.*\\n$`));
  expect(list.code).toBe(1);
});

test('watch follows the others while a folder hangs, and takes it up again', async () => {
  const watch = startWithBoth('watch', '--json');
  const stateOf = (id) => watch.json().findLast((run) => run.id === id)?.state;
  await until(() => stateOf(`h@${bad}`) === 'running');
  hang();
  await until(() => watch.stderr.includes('does not answer'));
  await until(() => stateOf(`h@${bad}`) === 'disconnected');
  appendLog(dir, 'own', end(2, 2));
  appendLog(good, 'other', end(2, 2));
  await until(() => stateOf('own') === 'done' && stateOf(`other@${good}`) === 'done');
  rmSync(env.HANG_SWITCH);
  await until(() => stateOf(`h@${bad}`) === 'running');
  expect(watch.json().map(({ state }) => state)).not.toContain('lost');
});

test.each([
  ['SIGINT', 0],
  ['SIGKILL', 'SIGKILL'],
])('%s ends a watch whose folder hangs, and leaves no process', async (signal, code) => {
  const watch = startWithBoth('watch', '--json');
  await until(() => watch.json().length >= 10);
  hang();
  await until(() => watch.stderr.includes('does not answer'));
  const helpers = childrenOf(watch);
  expect(helpers).toHaveLength(2);
  watch.child.kill(signal);
  await until(() => watch.code === code && !helpers.some(isRunning));
});

test('a folder is read on after the process that read it was killed', async () => {
  const watch = startWithBoth('watch', '--json');
  await until(() => watch.json().length >= 10);
  for (const pid of childrenOf(watch)) process.kill(Number(pid), 'SIGKILL');
  appendLog(good, 'other', end(2, 2));
  await until(() => watch.json().some(({ state }) => state === 'done'));
});

test('what is asked of a run in a folder that hangs is refused, and the monitor closes', async () => {
  const script = `
    import { writeFileSync } from 'node:fs';
    const { Monitor } = await import(${JSON.stringify(join(CLI, '..', 'api.js'))});
    const monitor = new Monitor({ folders: [process.env.HANG_DIR] });
    await monitor.read();
    await monitor.follow();
    writeFileSync(process.env.HANG_SWITCH, '');
    for (const call of ['cancel', 'detail', 'picture', 'output', 'delete', 'forceStop']) {
      await monitor[call]('a@' + process.env.HANG_DIR).catch(({ message }) => console.log(message));
    }
    await monitor.close();`;
  const program = startProgram(process.execPath, ['--input-type=module', '-e', script], { env });
  await until(() => program.code !== undefined);
  expect(program.stdout.match(/does not answer/g), program.stderr).toHaveLength(6);
  expect(program.code).toBe(0);
});
