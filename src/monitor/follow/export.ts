/** A run's samples, for a spreadsheet or a script. */
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import type { FollowedRun } from './followed-run.ts';
import { replayLog } from './replay.ts';

export const EXPORT_FORMATS = ['csv', 'json'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const COLUMNS = [
  'elapsedSeconds',
  'done',
  'total',
  'percent',
  'rate',
  'etaSeconds',
  'state',
  'phase',
] as const;

export async function* exportLog(run: FollowedRun, format: ExportFormat): AsyncGenerator<string> {
  await run.confirmReachable();
  yield* (format === 'csv' ? asCsv : asJson)(run.files.log);
}

async function* asCsv(path: string): AsyncGenerator<string> {
  yield `${COLUMNS.join(',')}\r\n`;
  for await (const run of replayLog(path)) {
    const cells = COLUMNS.map((column) => (column === 'phase' ? textCell(run.phase) : run[column]));
    yield `${cells.join(',')}\r\n`;
  }
}

// A spreadsheet runs a cell that begins like a formula, quoted or not.
function textCell(text: string | null): string {
  if (text === null) return '';
  return `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

async function* asJson(path: string): AsyncGenerator<string> {
  let last: Snapshot | null = null;
  yield '{"samples":[';
  for await (const run of replayLog(path)) {
    yield `${last ? ',' : ''}\n${JSON.stringify(run, [...COLUMNS])}`;
    last = run;
  }
  yield `\n],"run":${JSON.stringify(last)}}\n`;
}
