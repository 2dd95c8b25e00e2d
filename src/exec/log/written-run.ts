import { hostname } from 'node:os';
import { LOG_FORMAT } from '../../core/log/protocol.ts';
import { lineOf, type NewLine } from '../../core/log/schema.ts';
import { RunTracker, UNOBSERVED } from '../../core/run/tracker.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { ownIdentity } from '../../system/writer-process.ts';
import { LogWriter, type LogTarget } from './log-writer.ts';
import { NameNumbers } from './name-numbers.ts';

export type StartFields = Omit<Extract<NewLine, { type: 'start' }>, 'type' | 'format'>;

/** A run that this process writes. Each line goes to the log, and to a tracker for our own view. */
export class WrittenRun {
  readonly id: string;
  readonly log: LogWriter;
  readonly #tracker: RunTracker;
  readonly #names = new NameNumbers();

  constructor(target: LogTarget, start: StartFields) {
    this.id = target.id;
    this.log = new LogWriter(target);
    this.#tracker = new RunTracker(target.id);
    const startedAt = new Date().toISOString();
    const identity = ownIdentity();
    const logPid = identity.pid === process.pid ? null : process.pid;
    const writer = { host: hostname(), ...identity, logPid };
    this.append([{ type: 'start', format: LOG_FORMAT, startedAt, ...writer, ...start }]);
  }

  append(whole: NewLine[]): void {
    const lines = whole.flatMap((line) => this.#names.shorten(line));
    for (const line of lines) this.#tracker.take(lineOf(line));
    this.log.append(lines);
  }

  snapshot(): Snapshot {
    return this.#tracker.snapshot(UNOBSERVED);
  }
}
