import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../core/log/text.ts';

/** A failure whose message names the cause and the fix, to be shown as it is. */
export class UserError extends Error {}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

/** "permission denied", without Node's repetition of the call and the path. */
export function causeOf(error: unknown): string {
  const errno = (error as NodeJS.ErrnoException | null)?.errno;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? messageOf(error);
}
