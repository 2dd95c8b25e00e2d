/** The kinds of field that a log's lines are made of. */
import { z } from 'zod';
import { MAX_COUNT } from './count.ts';
import { plainText } from './text.ts';

/** A field that is missing or malformed is unknown; it does not spoil its line. */
export const optional = <T extends z.ZodType>(schema: T) =>
  schema.nullable().default(null).catch(null);
const text = (maxLength: number) => z.string().transform((value) => plainText(value, maxLength));
export const label = text(200);
export const message = text(2000);
export const seconds = z.number().nonnegative();
export const count = z
  .union([z.number().nonnegative().refine(Number.isInteger), z.string().regex(/^\d{1,20}$/)])
  .transform((value) => BigInt(value))
  .refine((value) => value <= MAX_COUNT);
/** A count that stays far below 2^53. */
export const wholeNumber = z.int().nonnegative();
export const instant = z
  .string()
  .refine((value) => !Number.isNaN(Date.parse(value)))
  .transform((value) => new Date(value).toISOString());

const gridSize = z.int().positive();
export const grid = z.tuple([gridSize, gridSize, gridSize]);
