import { endsWithLastCount, LogReader } from '../../core/log/reader.ts';
import { RunTracker } from '../../core/run/tracker.ts';
import { causeOf, codeOf } from '../../system/user-error.ts';
import { LogTail } from './log-tail.ts';

const SKIM_FROM_BYTES = 2048;

/** Keeps a tracker up with a log's file. Calls must not overlap. */
export class TrackedLog {
  tracker: RunTracker;
  readError: string | null = null;

  readonly #tail: LogTail;
  #reader = this.#newReader();

  constructor(id: string, path: string) {
    this.tracker = new RunTracker(id);
    this.#tail = new LogTail(path, {
      push: (bytes) => {
        this.#reader.push(bytes);
        return !this.settled;
      },
      preview: (ending, size) => {
        this.#reader.skims = size > SKIM_FROM_BYTES && endsWithLastCount(ending);
      },
      restart: () => {
        this.tracker = new RunTracker(id);
        this.#reader = this.#newReader();
      },
    });
  }

  /** Nothing more will come of this log. */
  get settled(): boolean {
    return this.tracker.end !== null || this.tracker.problem !== null;
  }

  get modifiedAt(): number {
    return this.#tail.modifiedAt;
  }

  get endsInMidLine(): boolean {
    return this.#reader.inMidLine;
  }

  /** Returns whether there was anything new. */
  async read(): Promise<boolean> {
    try {
      const grew = await this.#tail.read();
      this.readError = null;
      return grew;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') this.readError = `It cannot be read: ${causeOf(error)}.`;
      await this.close();
      return false;
    }
  }

  rewind(): void {
    this.#tail.rewind();
  }

  /** The next read opens the file again. */
  close(): Promise<void> {
    return this.#tail.close().catch(() => undefined);
  }

  #newReader(): LogReader {
    return new LogReader((line, lineNumber) => this.tracker.take(line, lineNumber));
  }
}
