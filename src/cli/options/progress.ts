/** The flags that read a program's own count. */
import { resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { messageOf } from '../../core/log/text.ts';
import { NumberReader } from '../../exec/count/printed/numbers.ts';
import { patternOf } from '../../exec/count/printed/pattern.ts';
import type { CountRule } from '../../exec/count/printed/printed-progress.ts';

export interface ProgressOptions {
  progress?: CountRule['pattern'];
  total?: number;
  progressFile?: string;
}

const EXAMPLE = String.raw`'step (\d+) of (\d+)'`;

export const addProgressOptions = (command: Command): Command =>
  command
    .option(
      '--progress <pattern>',
      `read its count, and its total, from what it prints: auto, or such as ${EXAMPLE}`,
      pattern,
    )
    .option('--total <count>', 'the total, where it prints none', total)
    .option('--progress-file <file>', 'read them from this file, and not from its output');

function pattern(text: string): CountRule['pattern'] {
  if (text.trim().toLowerCase() === 'auto') return 'auto';
  try {
    const found = patternOf(text);
    if (found) return found;
  } catch (error) {
    throw new InvalidArgumentError(
      `${messageOf(error).split(': ').at(-1)}. Give a regular expression, such as ${EXAMPLE}.`,
    );
  }
  throw new InvalidArgumentError(`Put the count in parentheses, as in ${EXAMPLE}, or give auto.`);
}

function total(text: string): number {
  const reading = new NumberReader().read(text);
  const number = typeof reading === 'string' ? NaN : reading.value;
  if (number > 0 && number < 2 ** 53) return number;
  throw new InvalidArgumentError('Give a number above 0, such as 200, 1e6, 12.5 or 1:30:00.');
}

export function countRuleOf(
  { progress, total, progressFile }: ProgressOptions,
  command: Command,
): CountRule | null {
  if (!progress && (total || progressFile))
    command.error('error: --total and --progress-file need --progress');
  return progress
    ? { pattern: progress, total: total ?? null, file: progressFile ? resolve(progressFile) : null }
    : null;
}
