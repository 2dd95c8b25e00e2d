// More live runs than the process may have open files.
import { expect, test } from 'vitest';
import { appendLog, end, freshDir, start } from '../support/logs.ts';
import { CLI, startProgram, until } from '../support/processes.ts';

const IDS = Array.from({ length: 600 }, (_, i) => `run-${i}`);

function startLimited(...args) {
  const dir = freshDir();
  for (const id of IDS) appendLog(dir, id, start(), { t: 1, done: 1 });
  const command = ['-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath, CLI, ...args];
  return startProgram('sh', command, { dir });
}

test('list shows them all', async () => {
  const list = await startLimited('list', '--json').ended;
  expect([list.json().length, list.stderr]).toEqual([IDS.length, '']);
});

test('watch follows them all to their ends', async () => {
  const watch = startLimited('watch', '--json');
  await until(() => watch.stdout);
  for (const id of IDS) appendLog(watch.dir, id, end(2, 2));
  await until(() => watch.stdout.match(/"state":"done"/g)?.length === IDS.length);
  expect(watch.stderr).toBe('');
});

test('metrics serves them all', async () => {
  const metrics = startLimited('metrics', '--listen', '0');
  await until(() => metrics.stderr.includes('\n'));
  expect(metrics.stderr).toMatch(/^Serving http/);
  const text = await (await fetch(/http\S+/.exec(metrics.stderr)[0])).text();
  const counts = [...text.matchAll(/^warpwatch_runs\{.*\} (\d+)$/gm)].map(([, n]) => Number(n));
  expect(counts.reduce((sum, count) => sum + count)).toBe(IDS.length);
});
