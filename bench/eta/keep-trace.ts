/** `tsx bench/eta/keep-trace.ts <log> <tuning|held-out> <name>` keeps a command's log as a trace. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseLine } from '../../src/core/log/schema.ts';
import { isPreparing } from '../../src/core/waits/preparing.ts';
import { followWaits } from '../../src/core/waits/follow-waits.ts';
import { TRACES } from './recorded-traces.ts';

const [log = '', half = '', name = ''] = process.argv.slice(2);

function kept(text: string): string[] {
  const line = parseLine(text);
  if (line.type === 'end') return [JSON.stringify({ t: line.t })];
  if (line.type === 'progress') return [text];
  if (line.type !== 'parts' || !isPreparing(followWaits(line))) return [];
  // A path keeps only its part inside a package, or its file's name.
  return [text.replace(/"\/[^"]*?(\/site-packages\/[^"]*|\/[^"/]*)"/g, '"$1"')];
}

const lines = readFileSync(log, 'utf8').split('\n').flatMap(kept);
const start = JSON.stringify({ type: 'start', format: 1, name });
writeFileSync(join(TRACES, half, `${name}.jsonl`), `${[start, ...lines].join('\n')}\n`);
