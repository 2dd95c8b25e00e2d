/** The uncaught exceptions of a command's Python processes, and which of them ended the command. */
import { fstatSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { rankOf } from '../../core/jobs/job.ts';
import { readStatSync } from '../../system/proc-stat.ts';
import { GrowingFile } from '../output/growing-file.ts';
import type { Exit } from '../process/program.ts';
import { callsIn } from '../shell/calls.ts';
import { ignoresFailure } from '../shell/handled-failures.ts';
import { scriptOf } from '../shell/script-text.ts';

const POLL_MS = 100;
const MOST_KEPT = 256;
/** Python's exit code after an uncaught exception, which shells and launchers pass on. */
const UNCAUGHT_CODE = 1;
/** A script that a failure ends exits at once. One that took longer has gone on to other work. */
const PASSING_ON_SECONDS = 0.5;
/** A launcher first stops its other ranks. torchrun gives them 30 s. */
const STOPPING_RANKS_SECONDS = 60;
/** A Python process that has loaded PyTorch takes seconds to exit. */
const SHUTDOWN_SECONDS = 5;

/** The lines of sdk/python/exec_site/failures.py. */
const Line = z.union([
  z.object({ startedBy: z.number() }),
  z.object({
    pid: z.number(),
    parent: z.number(),
    traceback: z.string(),
    isRank: z.boolean(),
    /** Those that give its rank. */
    variables: z.record(z.string(), z.string()),
    testsAnImport: z.boolean(),
    isSilenced: z.boolean(),
    blamesChild: z.boolean(),
  }),
]);

type Failure = Extract<z.infer<typeof Line>, { pid: number }> & {
  /** Those that come in one read keep their order. */
  seenAt: number;
  /** When its process was first seen to have exited. */
  exitedAt?: number;
  parentExitedAt?: number;
  /** The command started another Python process after it. */
  wasOutlived?: boolean;
};

export interface Cause {
  pid: number;
  traceback: string;
  rank: number | null;
  outermost: string;
}

export class PythonFailures {
  readonly #file: GrowingFile;
  readonly #now: () => number;
  readonly #command: string[];
  readonly #polling = setInterval(() => void this.#poll(), POLL_MS).unref();
  #failures: Failure[] = [];
  #partialLine = '';

  constructor(temporaryDir: string, now: () => number, command: string[]) {
    this.#command = command;
    this.#now = now;
    this.#file = new GrowingFile(join(temporaryDir, 'failures'), 0, (bytes) => this.#take(bytes));
  }

  raisedIn(pid: number): { traceback: string; t: number } | null {
    const failure = this.#failures.findLast((one) => one.pid === pid);
    return failure ? { traceback: failure.traceback, t: failure.seenAt } : null;
  }

  /** The exception that explains the command's exit at `t`, and its launcher's. Null when in doubt. */
  async causeOf(exit: Exit, programPid: number | undefined, t: number): Promise<Cause | null> {
    clearInterval(this.#polling);
    await this.#file.read();
    const script = this.#failures.length > 0 ? await scriptOf(this.#command).catch(() => '') : '';
    const calls = await callsIn(script).catch(() => []);
    const suspects = this.#failures.filter(
      (one) => !isExpected(one) && !one.wasOutlived && !ignoresFailure(calls, one.traceback),
    );
    const endedBefore = (end = t, start = t, seconds = PASSING_ON_SECONDS): boolean =>
      end - start < seconds;
    const ranks = suspects.filter((one) => {
      return one.isRank && endedBefore(one.parentExitedAt, one.exitedAt, STOPPING_RANKS_SECONDS);
    });
    const passedOn = (): Failure | undefined =>
      ranks.find((one) => endedBefore(t, one.parentExitedAt)) ??
      suspects.findLast((one) => endedBefore(t, one.exitedAt));
    const last =
      this.#failures.findLast(({ pid }) => pid === programPid) ??
      (exit.code === UNCAUGHT_CODE ? passedOn() : undefined);
    if (!last) return null;
    // A launcher's own exception only says that its child has failed.
    const isChild = ({ parent }: Failure): boolean => parent === last.pid;
    const child = last.blamesChild ? suspects.findLast(isChild) : undefined;
    const isChildsDoing = child && endedBefore(last.exitedAt, child.exitedAt, SHUTDOWN_SECONDS);
    const { pid, traceback, variables } = ranks.find(isChild) ?? (isChildsDoing ? child : last);
    const rank = pid === programPid ? null : (rankOf(variables, null)?.index ?? null);
    return { pid, traceback, rank, outermost: last.traceback };
  }

  async #poll(): Promise<void> {
    await this.#file.read();
    const ifExited = (pid: number): number | undefined =>
      (readStatSync(pid)?.isZombie ?? true) ? this.#now() : undefined;
    for (const failure of this.#failures) {
      failure.exitedAt ??= ifExited(failure.pid);
      if (failure.isRank && !failure.wasOutlived)
        failure.parentExitedAt ??= ifExited(failure.parent);
    }
  }

  #take(bytes: Buffer): void {
    const texts = (this.#partialLine + bytes.toString('latin1')).split('\n');
    this.#partialLine = texts.pop() ?? '';
    for (const line of texts.flatMap(parseLine)) {
      const seenAt = Math.max(this.#now(), (this.#failures.at(-1)?.seenAt ?? 0) + 0.001);
      if ('pid' in line)
        this.#failures = [...this.#failures.slice(1 - MOST_KEPT), { ...line, seenAt }];
      else
        // Other ranks start workers until they are stopped. Only a restart leaves a rank behind.
        for (const one of this.#failures)
          one.wasOutlived ||= !one.isRank || one.parent === line.startedBy;
    }
  }
}

/** Scripts test for a feature with `python -c 'import x'`, or with `2>/dev/null`. */
function isExpected({ testsAnImport, isSilenced }: Failure): boolean {
  const isWholeCommandSilenced = (): boolean => fstatSync(2).rdev === statSync(devNull).rdev;
  return testsAnImport || (isSilenced && !isWholeCommandSilenced());
}

function parseLine(text: string): z.infer<typeof Line>[] {
  try {
    return [Line.parse(JSON.parse(text))];
  } catch {
    return [];
  }
}
