import { opendir, readdir, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { idIn } from '../../core/snapshot/snapshot.ts';
import { CANCEL_SUFFIX, LOG_SUFFIX, runFiles } from '../../system/run-files.ts';
import { causeOf, codeOf } from '../../system/user-error.ts';
import { FollowedRun } from '../follow/followed-run.ts';
import type { Place, PlaceListener } from './place.ts';
import { PromptReads } from './prompt-reads.ts';

const SWEEP_MS = 200;
const IDLE_SWEEP_MS = 450;
/** Past this many live runs they take turns, but each is read at least every MAX_TURNS sweeps. */
const READS_A_SWEEP = 100;
const MAX_TURNS = 5;
/** NFS caches a folder's time stamp until the folder is opened again. */
const REOPEN_MS = 3000;
/** A time stamp can be coarse, or not kept at all, so the listing is also read regardless. */
const RELIST_MS = 60_000;
const STAMP_GRAIN_MS = 2000;
const READS_AT_ONCE = 16;

/**
 * Follows every log in a folder, by polling. Change notifications do not cross NFS, and on a busy
 * folder they would arrive by the ten thousand a second; PromptReads uses them for a few runs.
 */
export class RunFolder implements Place {
  readonly dir: string;
  readonly runs = new Map<string, FollowedRun>();
  /** Why the folder cannot be listed. */
  problem: string | null = null;
  /** The ids that someone is looking at, which are read at every sweep. */
  focused = new Set<string>();

  readonly #name: string | null;
  readonly #listener: PlaceListener;
  readonly #unsettled = new Set<FollowedRun>();
  readonly #prompt = new PromptReads();
  #stamp = 0;
  #stampChangedAt = 0;
  #listedAt = -Infinity;
  #reopenedAt = -Infinity;
  #sweeps = 0;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  /** The monitor's own folder has no `name`. */
  constructor(dir: string, name: string | null, listener: PlaceListener) {
    this.dir = dir;
    this.#name = name;
    this.#listener = listener;
  }

  async read(): Promise<void> {
    await this.#sweep();
    while (!this.#closed && [...this.#unsettled].some((run) => run.inDoubt)) {
      await sleep(SWEEP_MS);
      await this.#sweep();
    }
  }

  /** Resolves once every log has been read, and goes on following. */
  async follow(): Promise<void> {
    await this.#sweep();
    if (this.#closed) return;
    this.#prompt.cover(this.#unsettled);
    this.#timer = setTimeout(
      () => void this.follow(),
      this.#unsettled.size > 0 ? SWEEP_MS : IDLE_SWEEP_MS,
    );
  }

  async #sweep(): Promise<void> {
    await this.#list();
    const turns = Math.min(MAX_TURNS, Math.ceil(this.#unsettled.size / READS_A_SWEEP));
    const sweep = this.#sweeps++;
    const isDue = (run: FollowedRun, index: number): boolean =>
      !run.hasBeenRead ||
      run.inDoubt ||
      this.focused.has(run.id) ||
      (index + sweep) % (run.lost ? MAX_TURNS : turns) === 0;
    const due = [...this.#unsettled].filter(isDue).values();
    const readInTurn = async (): Promise<void> => {
      for (const run of due) if (!this.#closed) await run.refresh();
    };
    await Promise.all(Array.from({ length: READS_AT_ONCE }, readInTurn));
  }

  /** Follows a log without waiting for the next listing. */
  add(stem: string): FollowedRun {
    const id = idIn(this.#name, stem);
    const known = this.runs.get(id);
    if (known) return known;
    const run = new FollowedRun(
      { id, files: runFiles(this.dir, stem), place: this.#name },
      (changed) => {
        if (changed.settled) this.#unsettled.delete(changed);
        if (this.runs.get(id) === changed) this.#listener.changed(changed);
      },
    );
    this.runs.set(id, run);
    this.#unsettled.add(run);
    return run;
  }

  remove(id: string): void {
    const run = this.runs.get(id);
    if (!run) return;
    this.runs.delete(id);
    this.#unsettled.delete(run);
    void run.close();
    this.#listener.removed(id);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#prompt.cover([]);
    await Promise.all([...this.#unsettled].map((run) => run.close()));
  }

  async #list(): Promise<void> {
    let problem: string | null = null;
    try {
      if (await this.#mayHaveChanged()) this.#reconcile(await readdir(this.dir));
    } catch (error) {
      // Until the first run there is no folder, and that is no problem.
      if (codeOf(error) === 'ENOENT' && this.#name === null) this.#reconcile([]);
      else problem = `The folder cannot be read: ${causeOf(error)}.`;
      this.#listedAt = -Infinity;
    }
    if (problem === this.problem) return;
    this.problem = problem;
    this.#listener.troubled();
  }

  async #mayHaveChanged(): Promise<boolean> {
    const now = performance.now();
    if (now - this.#reopenedAt > REOPEN_MS) {
      this.#reopenedAt = now;
      await (await opendir(this.dir)).close();
    }
    const { mtimeMs } = await stat(this.dir);
    if (mtimeMs !== this.#stamp) [this.#stamp, this.#stampChangedAt] = [mtimeMs, now];
    const stale = now - this.#stampChangedAt < STAMP_GRAIN_MS || now - this.#listedAt > RELIST_MS;
    if (stale) this.#listedAt = now;
    return stale;
  }

  #reconcile(names: string[]): void {
    const stems = (suffix: string): string[] =>
      names.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length));
    const ids = new Set(
      stems(LOG_SUFFIX)
        .filter(this.#listener.wants)
        .map((stem) => this.add(stem).id),
    );
    for (const stem of stems(CANCEL_SUFFIX)) {
      const run = this.runs.get(idIn(this.#name, stem));
      if (run && !run.settled) run.noteCancelRequest();
    }
    for (const [id, run] of this.runs) if (!ids.has(id) && !run.placeholder) this.remove(id);
  }
}
