/** The `progress` line: the count that a command keeps for itself, beside that of its launches. */
import * as z from 'zod';
import { label, optional, seconds } from './fields.ts';

const SOURCES = ['bar', 'fit', 'run', 'printed'] as const;
export type CountSource = (typeof SOURCES)[number];

const ordinal = optional(z.int().positive());

export const progressLine = z.object({
  t: seconds,
  /** Tells one count from the next. With none, the program has no count now. */
  bar: optional(label),
  source: optional(z.enum(SOURCES)),
  /** The same for the rounds of one loop. */
  site: ordinal,
  name: optional(label),
  unit: optional(label),
  done: optional(z.number().nonnegative()),
  total: optional(z.number().positive()),
  /** The count that it began from, where that is known. */
  initial: optional(z.number().nonnegative()),
  began: optional(seconds),
  movedAt: optional(seconds),
  /** The name of its program, where that is only a part of the job. */
  stage: optional(label),
  /** The count is that of this round, from 1. */
  round: ordinal,
  rounds: ordinal,
  /** For a count that goes on through the epochs. */
  epoch: ordinal,
  epochs: ordinal,
});
