import { readdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startExec } from '../support/exec.ts';
import { appendLiveLog, appendLog, end, freshDir, start, steady } from '../support/logs.ts';
import { cli, startCli, until } from '../support/processes.ts';
import { onceServing, startServer } from '../support/serving.ts';

const CHANGES = { name: 'changes', argument: { cursor: null, focus: [] } };

async function serverWithARun(flags, env) {
  const dir = freshDir();
  appendLog(dir, 'a', start({ name: 'private work', total: 10 }), ...steady(0, 1, 10), end(1, 10));
  const server = await startServer(flags, { dir, env });
  await until(async () => (await server.changes()).runs.length);
  return server;
}

test('it listens on loopback, with a new token each time, and ends on SIGTERM', async () => {
  const [one, other] = await Promise.all([startServer(), startServer()]);
  expect(one.url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  expect(other.url.search).not.toBe(one.url.search);
  await one.changes();
  one.child.kill('SIGTERM');
  expect((await one.ended).code).toBe(0);
});

test('a request with no token, another Host or another Origin gets nothing', async () => {
  const server = await serverWithARun();
  const { search, host } = server.url;
  const strangers = [
    ...['/', '/?token=', '/?token=0', `/${search}0`, `/${search}&token=x`, '/favicon.ico'].map(
      (path) => ({ path }),
    ),
    ...[
      'evil.example',
      '10.1.2.3',
      'localhost.evil.example',
      'evil.example@localhost',
      hostname() + '.x',
    ].map((Host) => ({ headers: { Host } })),
    ...['http://evil.example', 'null', 'http://127.0.0.1:1', `http://${host}.evil.example`].map(
      (Origin) => ({ headers: { Origin } }),
    ),
    { headers: { Origin: 'http://127.0.0.1:1', 'Sec-Fetch-Site': 'same-site' } },
    { headers: { Origin: 'http://evil.example', 'Sec-Fetch-Site': 'same-origin' } },
  ];
  for (const stranger of strangers) {
    for (const body of [undefined, CHANGES]) {
      const { status, text } = await server.ask({ ...stranger, body });
      expect(
        [status, text.length < 200, text.includes('private')],
        JSON.stringify(stranger),
      ).toEqual([403, true, false]);
    }
  }
  const own = await server.ask({ headers: { Origin: `http://${host}` }, body: CHANGES });
  expect(own.text).toContain('private work');
});

test('a forwarded port, a prefix and a named proxy are let in', async () => {
  const server = await serverWithARun(['--allow-host', 'https://Hub.example.org/user/me/']);
  const [path, Origin] = [`/user/me/proxy/9840${server.url.search}`, 'https://hub.example.org'];
  for (const headers of [
    { Host: 'localhost:8000', Origin: 'http://localhost:8000' },
    { Host: 'hub.example.org', Origin },
    { Origin },
  ])
    expect((await server.ask({ path, headers, body: CHANGES })).text).toContain('private work');
  expect((await server.ask({ headers: { Host: 'lab.example.org' } })).text).toContain(
    '--allow-host lab.example.org',
  );
});

test('it starts nothing, and changes no setting or log', async () => {
  const server = await serverWithARun();
  const before = readdirSync(server.dir);
  const wishes = {
    exec: { line: 'touch made', folder: server.dir, blocks: false },
    launch: { workload: 'counter', seconds: 1 },
    type: { id: 'a', keys: 'x' },
    deleteRuns: { ids: ['a'], hiddenIds: [] },
    forceStop: 'a',
    changeSettings: { theme: 'dark' },
    openLog: null,
    constructor: null,
  };
  for (const [name, argument] of Object.entries(wishes))
    expect(await server.call(name, argument)).toEqual({ error: 'There is no such request.' });
  expect(readdirSync(server.dir)).toEqual(before);
});

test('a bad request is refused with no trace of our code, and the server goes on', async () => {
  const server = await serverWithARun();
  for (const body of [
    '{',
    '"x"',
    { name: 'changes' },
    { name: 'detail', argument: 'x'.repeat(600_000) },
  ])
    expect(await server.ask({ body })).toMatchObject({
      status: 400,
      text: 'A request must be JSON, of up to 512 kB.\n',
    });
  expect((await server.call('detail', { id: '../a', zoom: null, otherId: null })).error).toContain(
    'There is no run',
  );
  expect(
    (await server.call('detail', { id: 'a', zoom: null, otherId: null })).value.times,
  ).toHaveLength(500);
});

test('a live terminal’s secrets, which the window shows, stay masked', async () => {
  const dir = freshDir();
  appendLiveLog(dir, 'a', start({ command: 'x', folder: '/', columns: 80 }), { t: 1, done: 0 });
  writeFileSync(join(dir, 'a.out'), 'password=hunter2\n');
  const server = await startServer([], { dir });
  const { bytes } = await until(
    async () => (await server.call('output', { id: 'a', from: 0 })).value,
  );
  expect(Buffer.from(bytes).toString()).toBe('password=*******\n');
});

test('a viewer that reads nothing holds up no other, and Cancel reaches the job', async () => {
  const server = await startServer();
  const stalled = connect(server.url.port, server.url.hostname)
    .pause()
    .on('error', () => undefined);
  stalled.write(`GET /${server.url.search} HTTP/1.1\r\nHost: localhost\r\n\r\n`.repeat(30));
  const job = startExec(['--id', 'job', '--', 'sleep', '60'], { dir: server.dir });
  await until(async () => (await server.changes()).runs[0]?.state === 'running');
  expect(await server.call('cancel', 'job')).toEqual({ value: undefined });
  expect((await job.ended).runs()).toMatchObject([{ state: 'cancelled' }]);
  stalled.destroy();
});

test('--listen names this machine too, and WARPWATCH_TOKEN fixes the token', async () => {
  const env = { WARPWATCH_TOKEN: ' a long token & more ' };
  const server = await serverWithARun(['--listen', '0.0.0.0'], env);
  expect(server.url.searchParams.get('token')).toBe('a long token & more');
  expect((await server.ask({ headers: { Host: hostname() } })).status).toBe(200);
  expect((await server.ask({ headers: { Host: 'evil.example' } })).status).toBe(403);
  expect(server.stderr).toContain('not encrypted');
  expect((await cli(['serve'], { env: { WARPWATCH_TOKEN: 'abc' } })).stderr).toContain(
    '16 characters',
  );
});

test('the usual port gives way to the next, and a chosen one that is taken is an error', async () => {
  const first = await onceServing(startCli(['serve']));
  const second = await onceServing(startCli(['serve']));
  expect(Number(second.url.port)).toBeGreaterThan(Number(first.url.port));
  expect(await cli(['serve', '--port', first.url.port])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Choose another with --port'),
  });
  expect((await cli(['serve', '--port', '70000'])).code).toBe(2);
});
