import type { Problem } from '../core/contracts/runs-update.ts';
import { plainText } from '../core/log/text.ts';
import { Folding, type Change } from '../core/snapshot/folding.ts';
import { newestFirst, type Snapshot } from '../core/snapshot/snapshot.ts';
import { UserError } from '../system/user-error.ts';
import type { FollowedRun } from './follow/followed-run.ts';
import type { Places } from './places/places.ts';

/** The runs that can be shown, by id, with a row for each job of ranks if it folds them. */
export class RunIndex {
  readonly #places: Places;
  readonly #folding: Folding | null;
  readonly #unreadable = new Set<FollowedRun>();
  /** The ranks and their rows, as the folding last gave them. */
  readonly #folded = new Map<string, Snapshot>();
  readonly #toFold = { runs: new Set<FollowedRun>(), removed: new Set<string>() };
  readonly #news = { runs: new Set<string>(), removed: new Set<string>() };

  constructor(places: Places, folds: boolean) {
    this.#places = places;
    this.#folding = folds ? new Folding() : null;
  }

  changed(run: FollowedRun): void {
    if (run.problem) {
      this.#unreadable.add(run);
      this.removed(run.id);
    } else if (this.#isFolded(run)) this.#toFold.runs.add(run);
    else this.#news.runs.add(run.id);
  }

  removed(id: string): void {
    this.#toFold.removed.add(id);
  }

  /** Newest first. */
  snapshots(): Snapshot[] {
    this.fold();
    const plain = [...this.#places.runs()].filter((run) => !this.#isFolded(run));
    return [...this.#snapshotsOf(plain), ...this.#folded.values()].sort(newestFirst);
  }

  snapshot(id: string): Snapshot {
    const run = this.#places.find(id);
    if (!run) this.fold();
    return run?.snapshot() ?? this.#folded.get(id) ?? this.run(id).snapshot();
  }

  /** Throws, with advice, unless `id` is that of one run. */
  run(id: string): FollowedRun {
    const run = this.#places.find(id);
    if (run) return run;
    throw new UserError(
      this.runsOf(id).length > 0
        ? `${id} stands for several ranks. Name one of them: "warpwatch list --ranks" shows their ids.`
        : `There is no run ${id} in ${this.#places.own.dir}. "warpwatch list" shows the ids.`,
    );
  }

  /** The run itself, or the ranks that are folded into it. */
  runsOf(id: string): FollowedRun[] {
    const run = this.#places.find(id);
    if (run) return [run];
    this.fold();
    const ranks = [...this.#folded.values()].filter(({ foldedInto }) => foldedInto === id);
    return ranks.flatMap((rank) => this.#places.find(rank.id) ?? []);
  }

  /** Files that look like logs and cannot be shown. */
  problems(): Problem[] {
    return [...this.#unreadable].flatMap((run) => {
      const path = plainText(run.mirror ? run.id : run.files.log, 500);
      if (run.problem && this.#isPresent(run)) return { path, message: run.problem };
      this.#unreadable.delete(run);
      return [];
    });
  }

  /** Brings the jobs' rows up to date. Every question about them does so first. */
  fold(): void {
    const change = {
      runs: this.#snapshotsOf(this.#toFold.runs),
      removed: [...this.#toFold.removed],
    };
    this.#toFold.runs.clear();
    this.#toFold.removed.clear();
    const { runs, removed } = this.#folding?.apply(change) ?? change;
    for (const id of removed) {
      this.#folded.delete(id);
      this.#news.removed.add(id);
    }
    for (const run of runs) {
      this.#folded.set(run.id, run);
      this.#news.runs.add(run.id);
    }
  }

  /** What has changed since it was last taken or dropped. */
  takeNews(): Change {
    this.fold();
    const runs = [...this.#news.runs].flatMap((id) => {
      const run = this.#places.find(id);
      return this.#folded.get(id) ?? this.#snapshotsOf(run ? [run] : []);
    });
    const removed = [...this.#news.removed];
    this.dropNews();
    return { runs, removed };
  }

  dropNews(): void {
    this.#news.runs.clear();
    this.#news.removed.clear();
  }

  // Only a run with a job's variables can be a rank.
  #isFolded(run: FollowedRun): boolean {
    return !!this.#folding && (!!run.tracker.start?.env || this.#folded.has(run.id));
  }

  #isPresent(run: FollowedRun): boolean {
    return this.#places.find(run.id) === run;
  }

  #snapshotsOf(runs: Iterable<FollowedRun>): Snapshot[] {
    return [...runs]
      .filter((run) => run.hasBeenRead && !run.inDoubt && !run.problem && this.#isPresent(run))
      .map((run) => run.snapshot());
  }
}
