import { Silence } from '../../core/verdict/silence.ts';
import type { RunFiles } from '../../system/run-files.ts';
import { writerStatus, type WriterStatus } from '../../system/writer-process.ts';
import type { Mirror } from './mirror.ts';
import type { TrackedLog } from './tracked-log.ts';

/** How often a quiet log is reopened, and its writer looked for. */
const INQUIRY_SECONDS = 0.5;

const now = (): number => performance.now() / 1000;

/** Whether a log's writer lives: by its process where that can be seen, and else by its silence. */
export class Liveness {
  writer: WriterStatus = 'unknown';

  readonly #files: RunFiles;
  readonly #mirror: Mirror | null;
  #silence: Silence | null = null;
  #inquiredAt = -Infinity;

  constructor(files: RunFiles, mirror: Mirror | null) {
    this.#files = files;
    this.#mirror = mirror;
  }

  get hasLooked(): boolean {
    return this.#silence !== null;
  }

  /** It has not had time for a heartbeat yet. */
  get awaitsHeartbeat(): boolean {
    return !!this.#silence?.inDoubt;
  }

  get isLost(): boolean {
    return this.writer === 'gone' || (this.#silence?.tooLong ?? false);
  }

  /** Reads the log, and returns whether it grew. */
  async look(log: TrackedLog): Promise<boolean> {
    let grew = await log.read();
    const due = this.writer === 'unknown' || !grew;
    if (!log.settled && !this.#mirror && due && now() - this.#inquiredAt > INQUIRY_SECONDS) {
      this.#inquiredAt = now();
      // In this order: a writer that has just ended left its end line first.
      const { start } = log.tracker;
      const writer = start ? writerStatus(start, this.#files) : 'unknown';
      if (!grew || writer === 'gone') {
        await log.close();
        grew = (await log.read()) || grew;
      }
      this.writer = writer;
    }
    const clock = this.#mirror?.witnessedSeconds ?? now();
    if (this.#silence) this.#silence.look(clock, grew);
    else this.#silence = new Silence(clock, this.#ageWhenFirstSeen(log));
    return grew;
  }

  // A writer that we can see running needs no alibi from the wall clock, which may have jumped.
  #ageWhenFirstSeen(log: TrackedLog): number | null {
    if (this.#mirror) return this.#mirror.ageSeconds;
    return this.writer === 'alive' ? 0 : (Date.now() - log.modifiedAt) / 1000;
  }
}
