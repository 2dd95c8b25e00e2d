import { basename, dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { Snapshot, Value } from '../../core/snapshot/snapshot.ts';
import { LOST_AFTER_SECONDS } from '../../core/verdict/silence.ts';
import { directDisk } from '../../follow/direct-disk.ts';
import { FollowedRun } from '../../follow/followed-run.ts';
import { LogTail } from '../../follow/log-tail.ts';
import { LOG_SUFFIX, runFiles } from '../../system/run-files.ts';
import { isComplete, siteOfRun, type Count } from './count.ts';

/** An SDK's log lags behind its count, so a tick this soon may be from the previous launch. */
const LAG_SECONDS = 2;
/** The oldest run gives the command's count, unless it has been still for this long and another moves. */
const SWITCH_AFTER_SECONDS = 30;

export interface RunsListener {
  takeRun(count: Count | null): void;
  takeRunValue(name: string, value: number): void;
}

/** Null for a nested run, whose count is in that of the outermost. */
function countOf(run: FollowedRun, snapshot: Snapshot, listedAt: number, t: number): Count | null {
  const { id, name, unit, percent, convergence, elapsedSeconds, stillSeconds } = snapshot;
  const { start, done, doneFraction, total } = run.tracker;
  if (!start || snapshot.done === null || snapshot.foldedInto) return null;
  const age = (Date.now() - Date.parse(start.startedAt ?? '')) / 1000;
  const began = Math.min(listedAt, t - (age || (elapsedSeconds ?? 0)));
  const count = {
    ...({ id: id.slice(-12), site: siteOfRun(name), source: 'run', name, began } as const),
    pid: snapshot.pid,
    movedAt: Math.min(t, began + (elapsedSeconds ?? 0) - (stillSeconds ?? 0)),
  };
  if (convergence && percent !== null)
    return { ...count, unit: '%', done: percent, total: 100, initial: 0 };
  return {
    ...{ ...count, unit, done: Number(done) + doneFraction, initial: Number(start.initial ?? 0) },
    total: total ? Number(total) + run.tracker.totalFraction : null,
  };
}

/**
 * Follows the runs that a command opens through an SDK. Each SDK appends its log's path and a NUL
 * to a list in our temporary folder. Logs are read in turn, so a hung disk holds only one thread.
 */
export class SdkRuns {
  live: Snapshot[] = [];
  /** When a count or a value of any of them last changed. */
  movedAt: number | null = null;

  readonly #runs = new Map<
    FollowedRun,
    { listedAt: number; done: Snapshot['done']; values: Snapshot['values']; count?: Count | null }
  >();
  readonly #decoder = new StringDecoder();
  #list: LogTail | null = null;
  #unparsed = '';
  #countedAt = -Infinity;
  readonly #listener: RunsListener;
  #leader: FollowedRun | null = null;
  #refreshed: Promise<void> = Promise.resolve();

  constructor(listener: RunsListener) {
    this.#listener = listener;
  }

  /** Whether a launch that began at `t` has ticked through an SDK. */
  hasCountedSince(t: number): boolean {
    return this.#countedAt > t + LAG_SECONDS;
  }

  refresh(temporaryDir: string, now: () => number): Promise<void> {
    const refreshed = this.#refreshed.then(() => this.#refresh(temporaryDir, now()));
    this.#refreshed = refreshed.catch(() => undefined);
    return refreshed;
  }

  async #refresh(temporaryDir: string, t: number): Promise<void> {
    for (const path of await this.#newPaths(temporaryDir)) {
      const id = basename(path, LOG_SUFFIX);
      const origin = { id, files: runFiles(dirname(path), id), place: null, bookmarks: null };
      this.#runs.set(new FollowedRun(origin, () => undefined), {
        listedAt: t,
        done: null,
        values: {},
      });
    }
    const live: Snapshot[] = [];
    for (const [run, seen] of this.#runs) {
      await run.refresh();
      await run.close(); // on NFS, an open log would keep the job from deleting its folder
      const snapshot = run.snapshot();
      const { values } = snapshot;
      const changed = Object.entries(values).filter(([name, value]) => value !== seen.values[name]);
      if (snapshot.done && snapshot.done !== seen.done)
        this.movedAt = Math.max(this.movedAt ?? 0, t - (snapshot.stillSeconds ?? 0));
      if (changed.length > 0) this.movedAt = t;
      const count = countOf(run, snapshot, seen.listedAt, t);
      // Its times are kept, since each look would give slightly different ones.
      if (count?.done !== seen.count?.done || count?.total !== seen.count?.total)
        seen.count = count && { ...count, began: seen.count?.began ?? count.began };
      this.#lead(run, seen.count ?? null, t, changed);
      [seen.done, seen.values] = [snapshot.done, values];
      // An SDK may list a log before it has written it.
      const mayYetStart = !run.tracker.start && t - seen.listedAt <= LOST_AFTER_SECONDS;
      if (run.settled || (run.lost && !run.inDoubt && !mayYetStart)) {
        this.#runs.delete(run);
        if (run === this.#leader) this.#leader = null;
        continue;
      }
      live.push(snapshot);
      if (snapshot.done)
        this.#countedAt = Math.max(this.#countedAt, t - (snapshot.stillSeconds ?? Infinity));
    }
    this.live = live;
    if (!this.#leader) this.#listener.takeRun(null);
  }

  /** Runs come here oldest first. */
  #lead(run: FollowedRun, count: Count | null, t: number, values: [string, Value][]): void {
    if (!count) return;
    const leading = this.#leader && this.#runs.get(this.#leader)?.count;
    const hasYielded =
      !leading || isComplete(leading) || t - leading.movedAt > SWITCH_AFTER_SECONDS;
    const isOuter = leading && count.began < leading.began - 1 && !isComplete(count);
    const isFresher = count.movedAt > (leading?.movedAt ?? -Infinity);
    if ((hasYielded && isFresher) || (isOuter && t - count.movedAt < LAG_SECONDS))
      this.#leader = run;
    if (run !== this.#leader) return;
    this.#listener.takeRun(count);
    for (const [name, value] of values) this.#listener.takeRunValue(name, Number(value));
  }

  async #newPaths(temporaryDir: string): Promise<string[]> {
    this.#list ??= new LogTail(directDisk.log(join(temporaryDir, 'logs')), {
      push: (bytes) => ((this.#unparsed += this.#decoder.write(bytes)), true),
      restart: () => (this.#unparsed = ''),
    });
    await this.#list.read().catch(() => undefined); // there is no list until the first run
    const paths = this.#unparsed.split('\0');
    this.#unparsed = paths.pop() ?? '';
    return paths;
  }
}
