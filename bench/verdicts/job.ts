/** What a scored job is, and what the right verdict on it is. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';

/** Alone with the SDK, or under `exec`. */
export const WAYS = ['SDK', 'exec'] as const;
export type Way = (typeof WAYS)[number];

const words = z.array(z.string()).default([]);

/** An entry of reported/jobs.json. */
export const jobSpec = z.strictObject({
  name: z.string().regex(/^[a-z0-9_]+$/),
  /** A `recovery` may stall, and then goes on, and must be left to finish. */
  expect: z.enum(['healthy', 'hang', 'recovery']),
  /** The public report that it is rebuilt from. */
  source: z.string().optional(),
  /** Python, shell, C++ or CUDA. The default is its name, with .py. */
  file: z.string().optional(),
  args: words,
  /** Python's arguments before the file. */
  launcher: words,
  /** `gpu`, and the Python modules that it imports besides tqdm. */
  needs: words,
  ways: z.array(z.enum(WAYS)).default([...WAYS]),
  /** For `exec`. */
  flags: words.refine(
    (flags) => !flags.some((flag) => flag.startsWith('--stall-after')),
    'Jobs are scored with the default limits.',
  ),
  /** Whether the stall may be certain. One that is must be stopped, and no other. */
  certain: z.enum(['never', 'allowed', 'required']).default('never'),
  /** The right lines have the comment "stuck: <name>". */
  hasLine: z.boolean().default(true),
  /** By then it must have ended or stalled. */
  seconds: z.number().positive().default(300),
});

export interface Job extends z.output<typeof jobSpec> {
  file: string;
  /** Already built from `file`. */
  programs?: Record<Way, string>;
  env?: Partial<Record<Way, Record<string, string>>>;
  /** What follows "stuck:" on its right lines, if not its name. */
  mark?: string;
  /** For a hang that does not create $HANG_FILE: it is healthy for at least this long. */
  healthySeconds?: number;
  /** It ends when its standard input does. */
  needsOpenInput?: boolean;
  /** It gets this many `why`s while it runs. A healthy job's answers must give the right line. */
  asks?: number;
  /** What must be said of it while it stands still, and what must not. */
  says?: RegExp;
  neverSays?: RegExp;
}

/** Whether `text` has "file:line" for one of the job's right lines. */
export function namesItsLine(
  { file, name, mark = name }: Pick<Job, 'file' | 'name' | 'mark'>,
  text: string,
): boolean {
  const isMarked = new RegExp(`stuck: ${mark}(,|\\s*$)`);
  const named = text.split(`${basename(file)}:`).slice(1);
  const lines = readFileSync(file, 'utf8').split('\n');
  return named.some((rest) => isMarked.test(lines[parseInt(rest) - 1] ?? ''));
}
