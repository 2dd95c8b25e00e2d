/**
 * For `exec` around one rank of a job, or one machine of it. A rank that waits cannot tell a late
 * peer from a stuck one, so it reads the other ranks' logs. Only the first few do, or thousands of
 * ranks would each read thousands of logs.
 */
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { Monitor, type MonitorOptions } from '../monitor/monitor.ts';

const READERS = 4;
const FIRST_READ_SECONDS = 5;
const [LEAST_GAP_SECONDS, LONGEST_GAP_SECONDS, GAP_SHARE] = [1, 60, 1 / 8];

const waitsForOthers = ({ rank, stall, quiet }: Snapshot): boolean =>
  !!rank && (stall ?? quiet)?.cause === 'peers';

interface Reading {
  row: Snapshot;
  own: Snapshot;
  isFirstToWait: boolean;
}

export class JobView {
  readonly #places: () => MonitorOptions | null;
  #monitor: Monitor | null = null;
  #reading: Promise<void> | null = null;
  #latest: Reading | null = null;
  #dueAt = 0;

  constructor(places: () => MonitorOptions | null) {
    this.#places = places;
  }

  /** The run, with the job's verdict on it. It starts a read of the job when one is due. */
  judge(run: Snapshot): Snapshot {
    const still = run.stall ?? run.quiet;
    if (!still || !waitsForOthers(run)) [this.#latest, this.#dueAt] = [null, 0];
    if (!still || !waitsForOthers(run) || (run.rank?.index ?? 0) >= READERS) return run;
    if (still.seconds >= Math.max(FIRST_READ_SECONDS, this.#dueAt)) {
      const gap = Math.max(LEAST_GAP_SECONDS, still.seconds * GAP_SHARE);
      this.#dueAt = still.seconds + Math.min(LONGEST_GAP_SECONDS, gap);
      void this.read(run.id);
    }
    if (!this.#latest || (run.state !== 'running' && run.state !== 'stalled')) return run;
    const { row, own, isFirstToWait } = this.#latest;
    const { stall, quiet } = own;
    // One rank stops the whole job. If another went first, it would seem to have died.
    const certain = still.certain || (isFirstToWait && !!stall?.certain);
    const verdict = stall && { stall: { ...still, ...stall, seconds: still.seconds, certain } };
    // Its own stall may have begun since the read, and stands unless the job has a good reason.
    if (verdict) return { ...run, ...verdict, state: 'stalled', quiet: null, ranks: row.ranks };
    if (!quiet?.isExplained || run.stall?.limitSeconds) return { ...run, ranks: row.ranks };
    return { ...run, state: 'running', stall: null, quiet, ranks: row.ranks };
  }

  /** A rank that does not read the others cannot know whether its wait is a stall. */
  toShow(run: Snapshot): Snapshot {
    const isUnsure = run.state === 'stalled' && waitsForOthers(run) && !this.#latest;
    return isUnsure ? { ...run, state: 'running', stall: null, quiet: run.stall } : run;
  }

  /** Whether this rank should tell of its stall. Of those that wait for others, one does. */
  speaksFor(run: Snapshot): boolean {
    if (!waitsForOthers(run) || run.stall?.certain) return true;
    return (run.rank?.index ?? 0) < READERS && (this.#latest?.isFirstToWait ?? true);
  }

  /** Catches up with the job, and gives its other ranks. */
  async read(id: string): Promise<Snapshot[]> {
    await (this.#reading ??= this.#read(id)
      .catch(() => undefined)
      .finally(() => (this.#reading = null)));
    const row = this.#rowOf(id);
    return (row ? (this.#monitor?.ranksOf(row.id) ?? []) : []).filter((rank) => rank.id !== id);
  }

  /** Asks every rank to stop, if the whole job is certain never to go on. */
  async cancelIfLost(): Promise<void> {
    const { row } = this.#latest ?? {};
    if (row?.stall?.certain) await this.#monitor?.cancelAsStalled(row.id).catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.#monitor?.close();
  }

  #rowOf(id: string): Snapshot | undefined {
    const runs = this.#monitor?.snapshots() ?? [];
    const rowId = runs.find((run) => run.id === id)?.foldedInto;
    return runs.find((run) => run.id === rowId);
  }

  async #read(id: string): Promise<void> {
    const places = this.#places();
    if (!places) return;
    this.#monitor ??= new Monitor({ ...places, fold: true });
    await this.#monitor.read();
    const row = this.#rowOf(id);
    const ranks = row ? this.#monitor.ranksOf(row.id) : [];
    const own = ranks.find((rank) => rank.id === id);
    const isBefore = (other: Snapshot): boolean =>
      isLive(other.state) &&
      waitsForOthers(other) &&
      (other.rank?.index ?? 0) < (own?.rank?.index ?? 0);
    this.#latest = row && own ? { row, own, isFirstToWait: !ranks.some(isBefore) } : null;
  }
}
