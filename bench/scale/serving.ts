/** What `serve` costs with many runs and viewers, and how large a long run's report is. */
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Changes, Cursor } from '../../src/core/contracts/serving.ts';
import { cliOutput, freshDir, startCli } from '../harness.ts';
import { digits, formatRange, median, type Benchmark, type Row } from '../report.ts';
import { dayOfTraining } from './day-of-training.ts';
import { writeLiveLogs } from './logs.ts';
import { timed } from './measures.ts';

const [VIEWERS, STALLED_VIEWERS, TURNS, TURN_MS, POLL_MS] = [5, 5, 3, 15_000, 250];
const TICKS_A_SECOND = 100;

const post = (url: string, name: string, argument: unknown): Promise<Response> =>
  fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ name, argument }),
  });

/** Asks what the page asks: the first two have a run's detail open, and the rest a screen of the list. */
async function view(
  url: string,
  viewer: number,
  waits: number[],
  stopped: AbortSignal,
): Promise<void> {
  const focus = Array.from(
    { length: viewer < 2 ? 1 : 25 },
    (_, row) => `live-${100 * viewer + row}`,
  );
  for (let cursor: Cursor | null = null; !stopped.aborted; await sleep(POLL_MS)) {
    const began = performance.now();
    const changes = (await (await post(url, 'changes', { cursor, focus })).json()) as Changes;
    cursor = changes.cursor;
    waits.push(performance.now() - began);
    if (viewer < 2)
      await (await post(url, 'detail', { id: focus[0], zoom: null, otherId: null })).text();
  }
}

/** It asks for the page again and again, and reads nothing. */
function stallOn({ hostname, port, search }: URL): Socket {
  const socket = connect(Number(port), hostname)
    .pause()
    .on('error', () => undefined);
  socket.write(`GET /${search} HTTP/1.1\r\nHost: ${hostname}\r\n\r\n`.repeat(8));
  return socket;
}

const fieldsOf = (pid: number): number[] =>
  readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ').map(Number);
const cpuSecondsOf = (pid: number): number =>
  fieldsOf(pid)
    .slice(11, 13)
    .reduce((a, b) => a + b) / TICKS_A_SECOND;
const megabytesOf = (pid: number): number => ((fieldsOf(pid)[21] ?? NaN) * 4096) / 1e6;

export const serving: Benchmark = {
  async *measure() {
    const dir = freshDir();
    const stopLogs = writeLiveLogs(dir, 1000);
    const server = startCli(['serve', '--port', '0', '--dir', dir]);
    const url = String((await once(server.stdout, 'data'))[0]).trim();
    const [pid, stop, waits] = [server.pid ?? 0, new AbortController(), [] as number[]];
    const viewers = Array.from({ length: VIEWERS }, (_, viewer) =>
      view(url, viewer, waits, stop.signal),
    );
    async function turns(): Promise<{ shares: number[]; waitMs: number; megabytes: number }> {
      const [shares, sizes]: [number[], number[]] = [[], []];
      waits.length = 0;
      for (let turn = 0; turn < TURNS; turn++) {
        const before = cpuSecondsOf(pid);
        const ms = await timed(() => sleep(TURN_MS));
        shares.push((1e5 * (cpuSecondsOf(pid) - before)) / ms);
        sizes.push(megabytesOf(pid));
      }
      return { shares, waitMs: median(waits), megabytes: median(sizes) };
    }
    await sleep(TURN_MS);
    const alone = await turns();
    const sockets = Array.from({ length: STALLED_VIEWERS }, () => stallOn(new URL(url)));
    const beside = await turns();
    stop.abort();
    await Promise.all(viewers);
    for (const socket of sockets) socket.destroy();
    server.kill();
    stopLogs();
    const ratio = (what: string, key: 'waitMs' | 'megabytes', unit: string): Row => ({
      ...{
        what: `beside ${STALLED_VIEWERS} stalled viewers: ${what}`,
        value: beside[key] / alone[key],
        unit: '×',
      },
      beside: `${digits(alone[key])} ${unit} without them`,
    });
    yield {
      ...{
        what: `1,000 live runs and ${VIEWERS} viewers`,
        value: median(alone.shares),
        unit: '% core',
        atMost: 30,
      },
      beside: formatRange(alone.shares),
    };
    yield ratio('the others’ wait for an answer', 'waitMs', 'ms');
    yield ratio('the server’s memory', 'megabytes', 'MB');
  },
};

export const reportSize: Benchmark = {
  async *measure() {
    const dir = freshDir();
    const log = join(dir, 'day.jsonl');
    writeFileSync(log, [...dayOfTraining()].map((line) => `${JSON.stringify(line)}\n`).join(''));
    let html = '';
    const ms = await timed(async () => (html = await cliOutput(['report', 'day'], dir)));
    yield {
      ...{
        what: 'the report of a day’s training',
        value: Buffer.byteLength(html) / 1e6,
        unit: 'MB',
        atMost: 2,
      },
      beside: `from a log of ${digits(statSync(log).size / 1e6)} MB, in ${digits(ms / 1000)} s`,
    };
  },
};
