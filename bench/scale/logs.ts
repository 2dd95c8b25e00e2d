/** Logs as the SDK writes them, without the thousands of processes. */
import { openSync, utimesSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

export const WORK_A_SECOND = 1e6;

const line = (fields: object): string => `${JSON.stringify(fields)}\n`;
const sample = (t: number): string =>
  `{"t":${t.toFixed(3)},"done":${Math.round(t * WORK_A_SECOND)}}\n`;

function startLine(name: string, seconds: number, env?: object): string {
  const startedAt = new Date().toISOString();
  return line({
    type: 'start',
    format: 1,
    name,
    total: seconds * WORK_A_SECOND,
    startedAt,
    backend: 'cuda',
    env,
  });
}

/** Sixty samples a second for a minute, then 1/3600 of the age apart, but one a second at least. */
function samplesOver(seconds: number): string {
  let body = '';
  for (let t = 0; t < seconds; t += Math.min(0.9, Math.max(1 / 60, t / 3600))) body += sample(t);
  return body;
}

/** With no end line, and last written that long ago. */
export function writeUnendedLogs(
  dir: string,
  count: number,
  seconds: number,
  ageSeconds: number,
): void {
  const [body, writtenAt] = [samplesOver(seconds), Date.now() / 1000 - ageSeconds];
  for (let i = 0; i < count; i++) {
    const path = join(dir, `unended-${i}.jsonl`);
    writeFileSync(path, startLine(`unended ${i}`, 2 * seconds) + body);
    utimesSync(path, writtenAt, writtenAt);
  }
}

export function writeEndedLogs(dir: string, name: string, count: number, seconds: number): void {
  const body =
    samplesOver(seconds) +
    line({ type: 'end', t: seconds, done: seconds * WORK_A_SECOND, outcome: 'done' });
  for (let i = 0; i < count; i++) {
    writeFileSync(join(dir, `${name}-${i}.jsonl`), startLine(`${name} ${i}`, seconds) + body);
  }
}

/** Samples are written twelve times a second at most. Returns what stops them. */
export function writeLiveLogs(
  dir: string,
  count: number,
  { asRanks = false, samplesASecond = 60 } = {},
): () => void {
  const files = Array.from({ length: count }, (_, i) =>
    openSync(join(dir, `live-${i}.jsonl`), 'a'),
  );
  files.forEach((file, i) => {
    const rank = { RANK: String(i), WORLD_SIZE: String(count) };
    // Ranks' logs differ in length, as real ones come to.
    const padding = '\n'.repeat(asRanks ? (i * 7919) % 20_000 : 0);
    writeSync(
      file,
      asRanks ? startLine('ranks', 600, rank) + padding : startLine(`live ${i}`, 600),
    );
  });
  const began = performance.now();
  let written = 0;
  const timer = setInterval(() => {
    const times: number[] = [];
    while (written < ((performance.now() - began) / 1000) * samplesASecond)
      times.push(written++ / samplesASecond);
    if (times.length === 0) return;
    const text = times.map(sample).join('');
    // No two ranks write the same, or the link's compression would flatter it.
    const own = (): string => times.map((t) => sample(t + Math.random() / 60)).join('');
    for (const file of files) writeSync(file, asRanks ? own() : text);
  }, 5000 / 60);
  return () => clearInterval(timer);
}
