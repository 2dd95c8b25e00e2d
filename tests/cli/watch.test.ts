import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { WatchTable } from '../../src/cli/terminal/watch-table.ts';
import { appendLog, end, freshDir, snapshotOf, start } from '../support/logs.ts';
import { startCli, until } from '../support/processes.ts';
import { createTerminal } from '../support/terminal.ts';

describe('warpwatch watch, piped', () => {
  test('prints a few plain lines for each run that is live or starts later', async () => {
    const dir = freshDir();
    appendLog(dir, 'old', start({ name: 'old' }), end(1, 1));
    appendLog(dir, 'live', start({ name: 'live\x1b[2J', total: 1000 }), { t: 0, done: 0 });
    writeFileSync(join(dir, 'foreign.jsonl'), 'hello\n');
    const watch = startCli(['watch'], { dir });
    await until(() => watch.stdout.includes('running'));
    for (let done = 1; done < 1000; done++) appendLog(dir, 'live', { t: done / 100, done });
    appendLog(dir, 'live', end(10, 1000));
    appendLog(dir, 'new', start({ name: 'new' }), end(1, 5, 'failed', { error: { name: 'Boom' } }));
    await until(() => watch.stdout.includes('100%') && watch.stdout.includes('Boom'));
    watch.child.kill('SIGINT');

    const { code, stdout, stderr } = await watch.ended;
    expect(code).toBe(0);
    expect(stdout).not.toMatch(/old|\r/);
    expect(stdout).not.toContain('\x1b');
    expect(stdout.split('\n').length).toBeLessThanOrEqual(15);
    expect(stderr).toMatch(/^warpwatch: .*foreign.jsonl: It is not a Warpwatch run log.*\n$/);
  });

  test('--json follows a folder that does not exist yet', async () => {
    const parent = freshDir();
    const watch = startCli(['watch', '--json'], { dir: join(parent, 'later') });
    await startCli(['run', 'counter', '--backend', 'cpu', '--seconds', '2'], { dir: watch.dir })
      .ended;
    await until(() => watch.json().at(-1)?.state === 'done');
    expect(watch.json().at(-1)).toMatchObject({ name: 'counter', done: 9 });
  });
});

describe('warpwatch watch, on a terminal', () => {
  const run = (id, ...lines) => ({ ...snapshotOf([start({ name: id, total: 10 }), ...lines]), id });
  const update = (runs, removed = []) => ({ runs, removed, problems: [], hosts: [] });

  test('redraws in place, with live runs first and no more than fit', async () => {
    const terminal = createTerminal(80, 6);
    const table = new WatchTable(terminal, '/runs');
    table.begin(update([]));
    expect((await terminal.lines())[0]).toBe('No runs yet in /runs');

    table.take(update([...'abcd'].map((id) => run(id, end(1, 10)))));
    table.take(update([run('z', { t: 1, done: 4 })], ['a']));
    table.draw();
    const lines = await terminal.lines();
    expect(lines.map((line) => line.split(' ')[0])).toEqual(['ID', 'z', 'b', 'c', '1']);
    expect(lines[1]).toMatch(/running.*40%/);
    expect(lines.at(-1)).toContain('1 live of 4, 1 not shown');
  });
});
