/** A run's samples, for a spreadsheet or a script. */
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { formatPart, formatStage } from '../core/words/format.ts';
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

const NO_COUNT = { done: null, total: null, rate: null };

interface Sample {
  run: Snapshot;
  figures: Pick<Snapshot, (typeof COLUMNS)[number]>;
  cause: string | null;
}

export async function* exportLog(run: FollowedRun, format: ExportFormat): AsyncGenerator<string> {
  await run.confirmReachable();
  const samples = samplesOf(run);
  yield* format === 'csv' ? asCsv(samples, Object.keys(run.snapshot().values)) : asJson(samples);
}

/** A log cannot tell that its writer has gone or is silent, so a last sample does. */
async function* samplesOf(run: FollowedRun): AsyncGenerator<Sample> {
  const now = run.snapshot();
  const isUntold =
    !run.tracker.end && (!isLive(now.state) || (now.stall ?? now.quiet)?.cause === 'silent');
  const withCause = (one: Snapshot): Sample => ({
    run: one,
    // Until its own count begins, a command that has one has none, whatever it launches.
    figures: {
      ...one,
      ...(now.progress && (one.progress ?? NO_COUNT)),
      percent: one.percent,
      etaSeconds: one.etaSeconds,
      phase: one.phase ?? (formatPart(one.progress, false) || formatStage(one) || null),
    },
    cause: one.stall?.cause ?? null,
  });
  for await (const one of replayLog(run.files.log)) yield withCause(one);
  if (isUntold) yield withCause(now);
}

async function* asCsv(
  samples: AsyncIterable<Sample>,
  valueNames: string[],
): AsyncGenerator<string> {
  yield `${[...COLUMNS, 'cause', ...valueNames.map(textCell)].join(',')}\r\n`;
  for await (const { run, figures, cause } of samples) {
    const cells = COLUMNS.map((column) =>
      column === 'phase' ? textCell(figures.phase) : figures[column],
    );
    yield `${[...cells, cause, ...valueNames.map((name) => new Map(Object.entries(run.values)).get(name))].join(',')}\r\n`;
  }
}

// A spreadsheet runs a cell that begins like a formula, quoted or not.
function textCell(text: string | null): string {
  if (text === null) return '';
  return `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

async function* asJson(samples: AsyncIterable<Sample>): AsyncGenerator<string> {
  let last: Snapshot | null = null;
  yield '{"samples":[';
  for await (const { run, figures, cause } of samples) {
    const fields = Object.fromEntries(COLUMNS.map((column) => [column, figures[column]]));
    yield `${last ? ',' : ''}\n${JSON.stringify({ ...fields, cause, values: run.values })}`;
    last = run;
  }
  yield `\n],"run":${JSON.stringify(last)}}\n`;
}
