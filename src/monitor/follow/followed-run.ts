import type { JobStatus } from '../../core/jobs/job.ts';
import type { RunTracker } from '../../core/run/tracker.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import type { RunFiles } from '../../system/run-files.ts';
import { Liveness } from './liveness.ts';
import type { Mirror } from './mirror.ts';
import { TrackedLog } from './tracked-log.ts';

export interface RunOrigin {
  id: string;
  files: RunFiles;
  place: string | null;
  mirror?: Mirror;
}

type Placeholder = Pick<Snapshot, 'name' | 'startedAt'>;

/** Joins a run's log, its writer's liveness and what others tell of it into one snapshot. */
export class FollowedRun {
  readonly id: string;
  readonly files: RunFiles;
  readonly place: string | null;
  readonly mirror: Mirror | null;
  readonly log: TrackedLog;
  /** Set while we are the parent of the run's process: what to show until the log says more. */
  placeholder: Placeholder | null = null;
  cancelRequested = false;

  readonly #liveness: Liveness;
  readonly #onChange: (run: FollowedRun) => void;
  #orphaned = false;
  #jobStatus: (() => JobStatus) | null = null;
  #shownOutlook = '';
  #reading: Promise<void> = Promise.resolve();
  #nextRead: Promise<void> | null = null;

  constructor({ id, files, place, mirror }: RunOrigin, onChange: (run: FollowedRun) => void) {
    this.id = id;
    this.files = files;
    this.place = place;
    this.mirror = mirror ?? null;
    this.log = new TrackedLog(id, files.log);
    this.#liveness = new Liveness(files, this.mirror);
    this.#onChange = onChange;
  }

  get tracker(): RunTracker {
    return this.log.tracker;
  }

  get settled(): boolean {
    return this.log.settled;
  }

  get hasBeenRead(): boolean {
    return this.#liveness.hasLooked;
  }

  /** It is not shown until it has had time for a heartbeat. */
  get inDoubt(): boolean {
    const { awaitsHeartbeat, writer } = this.#liveness;
    return (
      awaitsHeartbeat &&
      !this.settled &&
      !this.placeholder &&
      writer === 'unknown' &&
      (this.mirror?.isCurrent ?? true)
    );
  }

  get problem(): string | null {
    return this.tracker.problem ?? (this.tracker.start ? null : this.log.readError);
  }

  get lost(): boolean {
    return !this.tracker.end && !this.placeholder && (this.#orphaned || this.#liveness.isLost);
  }

  snapshot(): Snapshot {
    const { awaitsHeartbeat, writer } = this.#liveness;
    const snapshot = this.tracker.snapshot({
      lost: this.lost && !(awaitsHeartbeat && this.mirror),
      disconnected: !!this.mirror && !this.mirror.isCurrent,
      place: this.place,
      schedule: this.#jobStatus?.(),
      cancelRequested: this.cancelRequested,
      canForceStop: !!this.placeholder || writer === 'alive' || writer === 'suspended',
    });
    return this.tracker.start ? snapshot : { ...snapshot, ...this.placeholder };
  }

  noteCancelRequest(): void {
    if (this.cancelRequested) return;
    this.cancelRequested = true;
    this.#onChange(this);
  }

  /** `statusNow` is asked at each snapshot, since the time left runs down. */
  noteJobStatus(statusNow: () => JobStatus): void {
    this.#jobStatus = statusNow;
    this.#onChange(this);
  }

  /** Its process is our child. */
  own(placeholder: Placeholder): void {
    this.placeholder = placeholder;
  }

  /** Our child has exited. */
  disown(): void {
    this.placeholder = null;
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
    this.log.rewind();
  }

  async close(): Promise<void> {
    await this.#nextRead;
    await this.#reading;
    await this.log.close();
  }

  async #look(): Promise<void> {
    if (this.settled) return;
    const grew = await this.#liveness.look(this.log);
    if (this.settled || this.lost) await this.log.close();
    const outlook = `${this.lost} ${this.inDoubt} ${this.mirror?.isCurrent} ${this.#liveness.writer} ${this.log.readError}`;
    if (!grew && outlook === this.#shownOutlook) return;
    this.#shownOutlook = outlook;
    this.#onChange(this);
  }
}
