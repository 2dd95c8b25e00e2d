/** What the injected library tells the wrapper, a JSON object a line. */
import { z } from 'zod';
import { failedCall, kernelRow } from '../core/log/activity-schema.ts';
import { grid, label, message, optional, seconds, tally } from '../core/log/fields.ts';

const launch = { launch: tally, name: label, age: seconds };

/** One process's totals so far. */
const report = z.object({
  type: z.literal('report'),
  pid: z.int().positive(),
  last: z.boolean(),
  blind: optional(message),
  opened: z.boolean(),
  devices: z.array(z.object({ name: label, uuid: label })),
  launched: tally,
  finished: tally,
  copiedBytes: tally,
  busySeconds: z.number(),
  latest: optional(label),
  kernels: z.array(kernelRow.extend({ seconds: z.number().transform((s) => Math.max(0, s)) })),
  failures: z.array(failedCall),
  running: z.array(z.object({ ...launch, grid: optional(grid), why: optional(label) })),
});

/** A launch that counts its blocks. */
const blocks = z.object({
  type: z.literal('blocks'),
  ...launch,
  grid,
  fitsAtOnce: z.boolean(),
  /** Null at its end, if the next launch has already cleared the count. */
  done: optional(tally),
  /** A `blocks` line, ready for the log. */
  map: optional(z.looseObject({})),
  outcome: optional(z.enum(['done', 'failed'])),
});

const anyMessage = z.discriminatedUnion('type', [report, blocks]);

export type Report = z.output<typeof report>;
export type BlocksMessage = z.output<typeof blocks>;

export function parseMessage(line: string): Report | BlocksMessage | null {
  try {
    return anyMessage.parse(JSON.parse(line));
  } catch {
    return null;
  }
}
