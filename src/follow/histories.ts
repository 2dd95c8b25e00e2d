import { LogReader } from '../core/log/reader.ts';
import { History } from '../core/run/history.ts';
import { causeOf, UserError } from '../system/user-error.ts';
import type { LogFile } from './disk.ts';
import type { FollowedRun } from './followed-run.ts';
import { LogTail } from './log-tail.ts';

/** As many as a job's charts take, which is more than can be compared. */
const MAX_KEPT = 16;

class FollowedHistory {
  #history = new History('');
  #reader = new LogReader((line) => this.#history.take(line));
  #reading: Promise<unknown> = Promise.resolve();
  readonly #tail: LogTail;

  constructor(file: LogFile) {
    this.#tail = new LogTail(file, {
      push: (bytes) => (this.#reader.push(bytes), true),
      restart: () => {
        this.#history = new History('');
        this.#reader = new LogReader((line) => this.#history.take(line));
      },
    });
  }

  async caughtUp(): Promise<History> {
    const read = (): Promise<unknown> => this.#tail.read().finally(() => this.#tail.close());
    await (this.#reading = this.#reading.then(read, read));
    return this.#history;
  }
}

/** Whole logs, for the few runs being looked at. Asking again reads only what is new. */
export class Histories {
  readonly #kept = new Map<string, FollowedHistory>();

  async of({ disk, files: { log: path } }: FollowedRun): Promise<History> {
    const followed = this.#kept.get(path) ?? new FollowedHistory(disk.log(path));
    this.#kept.delete(path);
    this.#kept.set(path, followed);
    const [oldest] = this.#kept.keys();
    if (oldest && this.#kept.size > MAX_KEPT) this.#kept.delete(oldest);
    try {
      return await disk.unlessSilent(() => followed.caughtUp());
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(`Cannot read ${path}: ${causeOf(error)}.`);
    }
  }
}
