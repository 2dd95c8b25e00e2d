/** Run log format 1. docs/log-format.md is its manual. */
import * as z from 'zod';
import { activityLine, kernelsLine } from './activity-schema.ts';
import { wholePartOf } from './count.ts';
import {
  count,
  grid,
  instant,
  label,
  message,
  optional,
  seconds,
  text,
  wholeNumber,
} from './fields.ts';
import { fieldFlaw, syntaxFlaw } from './flaws.ts';
import { parseObject } from './json-line.ts';
import { lookLine, partsLine } from './parts-schema.ts';
import { progressLine } from './progress-schema.ts';
import { MASK, MAX_TRACEBACK } from './protocol.ts';
import { arrivalsLine, ranksLine } from './ranks-schema.ts';
import { isSecretName } from './secrets.ts';
import { maskOutput, terminalText } from './text.ts';
import { idleLine, memoryLine, usageLine } from './usage-schema.ts';

export const MAX_LINE_BYTES = 1 << 20;

const runError = z.object({
  code: optional(z.int()),
  name: label.catch('Failed'),
  message: message.catch(''),
});

const errorInWords = message.transform((words) => ({ code: null, name: 'Failed', message: words }));

const OUTCOMES = ['done', 'cancelled', 'failed'] as const;
const outcome = z.union([
  z.enum(OUTCOMES),
  z
    .string()
    .transform((word) => word.toLowerCase().replace('canceled', 'cancelled'))
    .pipe(z.enum(OUTCOMES)),
]);

/** Such as true, or a list. */
const asText = z
  .unknown()
  .refine((value) => value !== undefined)
  .transform((value) => JSON.stringify(value));

/** JSON has no NaN and no infinity, so they come as text. So does a whole number past 2^53. */
const anyNumber = z.union([
  z.number(),
  z.literal(['NaN', 'Infinity', '-Infinity']),
  z
    .string()
    .regex(/^-?\d{16,300}$/)
    .transform(Number),
]);

export const MAX_COMMAND = 4000;

/** The stall in which a run was killed, from whoever wrote its end line. */
const lastStall = z.object({
  seconds,
  summary: optional(message),
  stuckBlocks: optional(
    z.object({ count: wholeNumber, blocks: z.array(wholeNumber).max(1024), grid }),
  ),
});

const wait = z.tuple([seconds, seconds]);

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
    /** The process that holds the log open, where that is not `pid`. */
    logPid: optional(z.int().positive()),
    backend: optional(label),
    parent: optional(label),
    within: optional(label),
    /** What its side files are called, before their suffixes. */
    stem: optional(z.string().regex(/^[\w-]{1,64}(\.\d+)?(\.[0-9a-f]{12})?$/)),
    command: optional(text(MAX_COMMAND)),
    folder: optional(text(MAX_COMMAND)),
    columns: optional(z.int().positive().max(1000)),
    tellsOfFlights: optional(z.boolean()),
    stallAfter: optional(z.number().positive()),
    env: optional(z.record(z.string(), optional(z.union([label, z.int().transform(String)])))),
  }),
  sample: z.object({ t: seconds, done: count }),
  end: z.object({
    t: optional(seconds),
    done: optional(count),
    outcome,
    error: optional(z.union([runError, errorInWords])),
    stall: optional(lastStall),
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
  idle: idleLine,
  usage: usageLine,
  memory: memoryLine,
  /** Later `activity` and `kernels` lines give this kernel's name as "#" and `id`. */
  name: z.object({ id: wholeNumber, name: label }),
  parts: partsLine,
  ranks: ranksLine,
  arrivals: arrivalsLine,
  look: lookLine,
  cancel: z.object({ t: optional(seconds) }),
  pause: z.object({ t: seconds, seconds }),
  flight: z.object({
    t: seconds,
    since: optional(seconds),
    ticks: optional(z.boolean()),
    inner: optional(
      z.object({ firstWait: optional(wait), waits: z.array(wait), allCounted: z.boolean() }),
    ),
  }),
  hold: z.object({ t: seconds, name: optional(label) }),
  inner: z.object({ t: seconds }),
  sensors: z.object({
    t: seconds,
    utilisationPercent: optional(z.number()),
    celsius: optional(z.number()),
    watts: optional(z.number()),
    clockMhz: optional(z.number()),
    throttleMask: optional(wholeNumber),
    throttledBy: optional(z.array(label).max(16)),
  }),
  traceback: z.object({
    text: z.string().transform((text) => terminalText(maskOutput(text).slice(-MAX_TRACEBACK))),
  }),
  value: z.object({
    t: seconds,
    name: label,
    value: anyNumber,
    low: optional(z.number()),
    high: optional(z.number()),
  }),
  goal: z.object({ name: label, target: z.number().positive() }),
  progress: progressLine,
  /** Lines were left out of this copy, so its stalls cannot be judged from it, and are given. */
  thinned: z.object({ stalls: z.array(z.tuple([seconds, seconds])) }),
  note: z.object({ message }),
  blind: z.object({ message }),
  result: z
    .object({
      name: label,
      value: z.union([z.number(), message, z.null(), asText.pipe(message)]),
    })
    .transform(({ name, value }) => ({
      name,
      value: typeof value === 'string' && isSecretName(name) ? MASK : value,
    })),
};

type LineType = keyof typeof lineSchemas;
export type Line<T extends LineType = LineType> = {
  [K in T]: { type: K } & z.output<(typeof lineSchemas)[K]>;
}[T] & {
  /** Its `part`, or what was rounded off its `done`, or else off its `total`. */
  fraction?: number;
  /** What is wrong with the optional fields that were left out. */
  flaws?: string[];
};
/** A line as a writer gives it. A sample has no `type`. */
export type NewLine = {
  [K in LineType]: (K extends 'sample' ? { type?: undefined } : { type: K; t?: number }) &
    z.input<(typeof lineSchemas)[K]>;
}[LineType];
export type Outcome = Line<'end'>['outcome'];
export type RunError = z.output<typeof runError>;

export interface BrokenLine {
  type: 'broken';
  flaw: string;
  /** The type that it was meant to have, if it is JSON. */
  meant?: string;
}

/** `ignored` is a blank line or a type that this version does not know. */
export type ParsedLine = Line | { type: 'ignored' } | BrokenLine;

export function parseLine(line: string): ParsedLine {
  const trimmed = line.trim(); // takes a byte-order mark and a carriage return too
  if (trimmed === '') return { type: 'ignored' };
  const fields = parseObject(trimmed);
  return fields ? lineOf(fields) : { type: 'broken', flaw: syntaxFlaw(line) };
}

/** Checks a line's fields, and fills in those that it leaves out. */
export function lineOf(fields: Record<string, unknown>): ParsedLine {
  const type = fields.type ?? 'sample';
  if (typeof type !== 'string' || !Object.hasOwn(lineSchemas, type)) return { type: 'ignored' };
  const { data, error } = lineSchemas[type as LineType].safeParse(fields);
  if (!data) {
    const field = String(error.issues[0]?.path[0]);
    return { type: 'broken', flaw: fieldFlaw(field, fields[field]), meant: type };
  }
  const line = { type, ...data } as Line;
  for (const [field, value] of Object.entries(data)) {
    const given = fields[field];
    if (value === null && given != null) (line.flaws ??= []).push(fieldFlaw(field, given));
    const isRounded = typeof value === 'bigint' && typeof given === 'number' && given % 1 > 0;
    if (isRounded && field !== 'initial') line.fraction = Math.max(0, given - wholePartOf(given));
  }
  const { part } = fields;
  if (typeof part === 'number' && part > 0 && part < 1) line.fraction = part;
  return line;
}
