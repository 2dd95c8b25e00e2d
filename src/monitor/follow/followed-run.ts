import type { Schedule } from '../../core/jobs/job.ts';
import { endsWithLastCount, LogReader } from '../../core/log/reader.ts';
import { RunTracker } from '../../core/run/tracker.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { Silence } from '../../core/verdict/silence.ts';
import type { RunFiles } from '../../system/run-files.ts';
import { causeOf, codeOf } from '../../system/user-error.ts';
import { writerStatus, type WriterStatus } from '../../system/writer-process.ts';
import { LogTail } from './log-tail.ts';

/** How often a quiet log is reopened, and its writer looked for. */
const INQUIRY_SECONDS = 0.5;

const SKIM_FROM_BYTES = 2048;

const now = (): number => performance.now() / 1000;

/** For a log that is a copy of one on another machine. */
export interface Mirror {
  /** The copy is up to date, and the link is up. */
  readonly isCurrent: boolean;
  /** A clock that runs only while we can see the original. */
  readonly witnessedSeconds: number;
  /** When we first saw it. Null where that machine's clock says that it is recent. */
  readonly ageSeconds: number | null;
  requestCancel(): Promise<void>;
  picture(): Promise<Uint8Array | null>;
}

export interface RunOrigin {
  id: string;
  files: RunFiles;
  place: string | null;
  mirror?: Mirror;
}

/** One run: its log, and what can be seen of its writer. */
export class FollowedRun {
  readonly id: string;
  readonly files: RunFiles;
  readonly place: string | null;
  readonly mirror: Mirror | null;
  tracker: RunTracker;
  /** Set while we are the parent of the run's process: what to show until the log says more. */
  launched: Pick<Snapshot, 'name' | 'startedAt'> | null = null;
  cancelRequested = false;

  readonly #tail: LogTail;
  readonly #onChange: (run: FollowedRun) => void;
  #reader = this.#newReader();
  #silence: Silence | null = null;
  #writer: WriterStatus = 'unknown';
  #inquiredAt = -Infinity;
  #orphaned = false;
  #schedule: (Schedule & { askedAt: number }) | null = null;
  #shownOutlook = '';
  #readError: string | null = null;
  #reading: Promise<void> = Promise.resolve();
  #nextRead: Promise<void> | null = null;

  constructor({ id, files, place, mirror }: RunOrigin, onChange: (run: FollowedRun) => void) {
    this.id = id;
    this.files = files;
    this.place = place;
    this.mirror = mirror ?? null;
    this.tracker = new RunTracker(id);
    this.#onChange = onChange;
    this.#tail = new LogTail(this.files.log, {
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

  get hasBeenRead(): boolean {
    return this.#silence !== null;
  }

  /** It is not shown until it has had time for a heartbeat. */
  get inDoubt(): boolean {
    return (
      !!this.#silence?.inDoubt &&
      !this.settled &&
      !this.launched &&
      this.#writer === 'unknown' &&
      (this.mirror?.isCurrent ?? true)
    );
  }

  get modifiedAt(): number {
    return this.#tail.modifiedAt;
  }

  get endsInMidLine(): boolean {
    return this.#reader.inMidLine;
  }

  get problem(): string | null {
    return this.tracker.problem ?? (this.tracker.start ? null : this.#readError);
  }

  get lost(): boolean {
    if (this.tracker.end || this.launched) return false;
    return this.#orphaned || this.#writer === 'gone' || (this.#silence?.tooLong ?? false);
  }

  snapshot(): Snapshot {
    const { state, secondsLeft = null, askedAt = 0 } = this.#schedule ?? {};
    const snapshot = this.tracker.snapshot({
      lost: this.lost && !(this.#silence?.inDoubt && this.mirror),
      disconnected: !!this.mirror && !this.mirror.isCurrent,
      place: this.place,
      schedule: state
        ? { state, secondsLeft: secondsLeft === null ? null : secondsLeft - (now() - askedAt) }
        : null,
      cancelRequested: this.cancelRequested,
      canForceStop: !!this.launched || this.#writer === 'alive' || this.#writer === 'suspended',
    });
    return this.tracker.start ? snapshot : { ...snapshot, ...this.launched };
  }

  noteCancelRequest(): void {
    if (this.cancelRequested) return;
    this.cancelRequested = true;
    this.#onChange(this);
  }

  noteSchedule(schedule: Schedule): void {
    this.#schedule = { ...schedule, askedAt: now() };
    this.#onChange(this);
  }

  /** Our child has exited. */
  disown(): void {
    this.launched = null;
    this.#orphaned = true;
    if (!this.settled) this.#onChange(this);
  }

  /** Catches up with the log. Calls made during a read share the next one. */
  refresh(): Promise<void> {
    return (this.#nextRead ??= this.#reading.then(() => {
      this.#nextRead = null;
      return (this.#reading = this.#look());
    }));
  }

  /** The log has been replaced by another of the same name. */
  async startAfresh(): Promise<void> {
    await this.close();
    this.#tail.rewind();
  }

  async close(): Promise<void> {
    await this.#nextRead;
    await this.#reading;
    await this.#tail.close();
  }

  #newReader(): LogReader {
    return new LogReader((line) => this.tracker.take(line));
  }

  async #look(): Promise<void> {
    if (this.settled) return;
    let grew = await this.#read();
    const due = this.#writer === 'unknown' || !grew;
    if (!this.settled && !this.mirror && due && now() - this.#inquiredAt > INQUIRY_SECONDS) {
      this.#inquiredAt = now();
      // In this order: a writer that has just ended left its end line first.
      const writer = this.tracker.start ? writerStatus(this.tracker.start, this.files) : 'unknown';
      if (!grew || writer === 'gone') {
        await this.#tail.close().catch(() => undefined);
        grew = (await this.#read()) || grew;
      }
      this.#writer = writer;
    }
    const clock = this.mirror?.witnessedSeconds ?? now();
    if (this.#silence) this.#silence.look(clock, grew);
    else this.#silence = new Silence(clock, this.#ageWhenFirstSeen());
    if (this.settled || this.lost) await this.#tail.close().catch(() => undefined);
    const outlook = `${this.lost} ${this.inDoubt} ${this.mirror?.isCurrent} ${this.#writer} ${this.#readError}`;
    if (!grew && outlook === this.#shownOutlook) return;
    this.#shownOutlook = outlook;
    this.#onChange(this);
  }

  async #read(): Promise<boolean> {
    try {
      const grew = await this.#tail.read();
      this.#readError = null;
      return grew;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') this.#readError = `It cannot be read: ${causeOf(error)}.`;
      await this.#tail.close().catch(() => undefined);
      return false;
    }
  }

  // A writer that we can see running needs no alibi from the wall clock, which may have jumped.
  #ageWhenFirstSeen(): number | null {
    if (this.mirror) return this.mirror.ageSeconds;
    return this.#writer === 'alive' ? 0 : (Date.now() - this.#tail.modifiedAt) / 1000;
  }
}
