/**
 * Reads a shell script for the failures that it ignores. From outside, a script that goes on to
 * fail in a built-in command looks just like one that passes a program's exit code on.
 */
import { basename } from 'node:path';
import type { Call } from './calls.ts';

/** Whether the script ignores a failure wherever it runs the file that the traceback begins in. */
export function ignoresFailure(calls: Call[], traceback: string): boolean {
  const path = /^ {2}File "(.+)", line \d+, in <module>$/m.exec(traceback)?.[1];
  const runs = calls.filter(({ words }) =>
    words.some((word) => path && basename(word) === basename(path)),
  );
  return runs.length > 0 && runs.every(({ mayFail }) => mayFail);
}
