/** Run log format 1. docs/log-format.md is its manual. */
import { z } from 'zod';
import { activityLine, kernelsLine } from './activity-schema.ts';
import { count, grid, instant, label, message, optional, seconds, wholeNumber } from './fields.ts';

export const MAX_LINE_BYTES = 1 << 20;

const runError = z.object({
  code: optional(z.int()),
  name: label.catch('Failed'),
  message: message.catch(''),
});

const lineSchemas = {
  start: z.object({
    format: z.int().positive(),
    name: label,
    total: optional(count),
    initial: optional(count),
    unit: optional(label),
    startedAt: optional(instant),
    host: optional(label),
    pid: optional(z.int().positive()),
    pidScope: optional(label),
    pidBirth: optional(label),
    backend: optional(label),
    parent: optional(label),
    env: optional(z.record(z.string(), optional(label))),
  }),
  sample: z.object({ t: seconds, done: count }),
  end: z.object({
    t: optional(seconds),
    done: optional(count),
    outcome: z.enum(['done', 'cancelled', 'failed']),
    error: optional(runError),
  }),
  device: z.object({ backend: label, name: optional(label), uuid: optional(label) }),
  total: z.object({ total: count }),
  phase: z.object({ t: seconds, name: label }),
  blocks: z.object({
    t: seconds,
    done: count,
    grid,
    running: optional(wholeNumber),
    finished: wholeNumber,
    cells: z.string().regex(/^[a-iA-I]{1,1024}$/),
    unfinished: z.array(wholeNumber).max(1024).catch([]),
  }),
  activity: activityLine,
  kernels: kernelsLine,
  cancel: z.object({ t: optional(seconds) }),
  pause: z.object({ t: seconds, seconds }),
  note: z.object({ message }),
  blind: z.object({ message }),
  result: z.object({ name: label, value: z.union([z.number(), message]).nullable() }),
};

type LineType = keyof typeof lineSchemas;
export type Line<T extends LineType = LineType> = {
  [K in T]: { type: K } & z.output<(typeof lineSchemas)[K]>;
}[T];
/** A line as a writer gives it. A sample has no `type`. */
export type NewLine = {
  [K in LineType]: (K extends 'sample' ? { type?: undefined } : { type: K; t?: number }) &
    z.input<(typeof lineSchemas)[K]>;
}[LineType];
export type Outcome = Line<'end'>['outcome'];
export type RunError = z.output<typeof runError>;

/** `ignored` is a blank line or a type that this version does not know; `broken` is counted. */
export type ParsedLine = Line | { type: 'ignored' } | { type: 'broken' };

// Nearly every line is a sample in just this spelling, and this is ten times faster than a schema.
const PLAIN_SAMPLE = /^\{"t":(\d{1,12}(?:\.\d+)?),"done":(\d{1,15})\}$/;
// JSON.parse would round a count past 2^53 that its writer left unquoted.
const LONG_COUNT = /("(?:done|total|initial)"\s*:\s*)(\d{16,})(?=\s*[,}])/g;

export function parseLine(line: string): ParsedLine {
  const [, t, done] = PLAIN_SAMPLE.exec(line) ?? [];
  if (t && done) return { type: 'sample', t: Number(t), done: BigInt(done) };

  const trimmed = line.trim(); // takes a byte-order mark and a carriage return too
  if (trimmed === '') return { type: 'ignored' };
  const fields = parseObject(trimmed.replace(LONG_COUNT, '$1"$2"'));
  return fields ? lineOf(fields) : { type: 'broken' };
}

/** Checks a line's fields, and fills in those that it leaves out. */
export function lineOf(fields: { type?: unknown }): ParsedLine {
  const type = fields.type ?? 'sample';
  if (typeof type !== 'string' || !Object.hasOwn(lineSchemas, type)) return { type: 'ignored' };
  const parsed = lineSchemas[type as LineType].safeParse(fields);
  return parsed.success ? ({ type, ...parsed.data } as Line) : { type: 'broken' };
}

function parseObject(json: string): Record<string, unknown> | null {
  if (!json.startsWith('{')) return null;
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    return null;
  }
}
