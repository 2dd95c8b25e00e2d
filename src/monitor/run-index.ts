import type { Problem } from '../core/contracts/runs-update.ts';
import { launchIsUnique } from '../core/jobs/job.ts';
import { plainText } from '../core/log/text.ts';
import { Folding, type Change, type FoldedJob, type RowIds } from '../core/folding/folding.ts';
import type { Member, RankFacts } from '../core/folding/launches.ts';
import { newestFirst, type Snapshot } from '../core/snapshot/snapshot.ts';
import { UserError } from '../system/user-error.ts';
import { EarlierRuns } from './earlier-runs.ts';
import type { FollowedRun } from '../follow/followed-run.ts';
import type { Places } from './places/places.ts';

const pathOf = (run: FollowedRun): string => plainText(run.mirror ? run.id : run.files.log, 500);

function rankFactsOf({ tracker, heardAt }: FollowedRun, run: Snapshot): RankFacts {
  const { host, pid, pidScope, pidBirth, env = null } = tracker.start ?? {};
  const process = pid ? [host, pid, pidScope, pidBirth].join() : null;
  return { process, launchIsUnique: launchIsUnique(env), heardAt, seen: tracker.asRanks(run) };
}

/** The runs that can be shown, by id, with a row for each job of ranks if it folds them. */
export class RunIndex {
  readonly #places: Places;
  readonly #folding: Folding | null;
  readonly #earlier = new EarlierRuns();
  readonly #unreadable = new Map<string, FollowedRun>();
  /** The ranks and their rows, as the folding last gave them. */
  readonly #folded = new Map<string, Snapshot>();
  readonly #toFold = { runs: new Set<FollowedRun>(), removed: new Set<string>() };
  readonly #changes = { runs: new Set<string>(), removed: new Set<string>() };

  /** Without `rowIds` it does not fold. */
  constructor(places: Places, rowIds: RowIds | null) {
    this.#places = places;
    this.#folding = rowIds && new Folding((run) => rankFactsOf(this.run(run.id), run), rowIds);
  }

  /** When a job's row next changes with no change to any log, by the wall clock. */
  get dueAt(): number {
    return this.#folding?.dueAt ?? Infinity;
  }

  changed(run: FollowedRun): void {
    this.#earlier.changed(run);
    if (run.problem) {
      if (!this.#unreadable.has(run.id)) this.removed(run.id);
      this.#unreadable.set(run.id, run);
      return;
    }
    this.#unreadable.delete(run.id);
    if (this.#isFolded(run)) this.#toFold.runs.add(run);
    else this.#changes.runs.add(run.id);
  }

  removed(id: string): void {
    this.#earlier.removed(id);
    this.#unreadable.delete(id);
    this.#toFold.removed.add(id);
  }

  /** For a single read of the runs. While they are followed, the next change brings the same. */
  async readEarlierRuns(): Promise<void> {
    const live = [...this.#places.runs()].filter((run) => !run.settled);
    this.#snapshotsOf(live);
    await this.#earlier.caughtUp;
    for (const run of live) if (this.#isFolded(run)) this.#toFold.runs.add(run);
  }

  /** Newest first. */
  snapshots(): Snapshot[] {
    this.fold();
    const plain = [...this.#places.runs()].filter((run) => !this.#isFolded(run));
    return [...this.#snapshotsOf(plain), ...this.#folded.values()].sort(newestFirst);
  }

  snapshot(id: string): Snapshot {
    const run = this.#places.find(id);
    if (run?.problem) throw new UserError(`${pathOf(run)}: ${run.problem}`);
    return (!run && this.job(id)?.row) || this.#earlier.snapshotOf(run ?? this.run(id));
  }

  job(id: string): FoldedJob | undefined {
    if (this.#places.find(id)) return undefined;
    this.fold();
    return this.#folding?.job(id);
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
    return run ? [run] : this.runsAmong(this.job(id)?.members ?? []);
  }

  runsAmong(members: Member[]): FollowedRun[] {
    return members.flatMap(({ run, isRemoved }) =>
      isRemoved ? [] : (this.#places.find(run.id) ?? []),
    );
  }

  /** Files that look like logs and cannot be shown. */
  problems(): Problem[] {
    return [...this.#unreadable.values()].flatMap((run) =>
      run.problem ? { path: pathOf(run), message: run.problem } : [],
    );
  }

  /** Brings the jobs' rows up to date. Every question about them does so first. */
  fold(): void {
    const change = {
      runs: this.#snapshotsOf(this.#toFold.runs),
      removed: [...this.#toFold.removed],
    };
    this.#toFold.runs.clear();
    this.#toFold.removed.clear();
    const { runs, removed } = this.#folding?.apply(change, Date.now()) ?? change;
    for (const id of removed) {
      this.#folded.delete(id);
      this.#changes.removed.add(id);
    }
    for (const run of runs) {
      this.#folded.set(run.id, run);
      this.#changes.runs.add(run.id);
    }
  }

  /** What has changed since it was last taken or dropped. */
  takeChanges(): Change {
    this.fold();
    const runs = [...this.#changes.runs].flatMap((id) => {
      const run = this.#places.find(id);
      return this.#folded.get(id) ?? this.#snapshotsOf(run ? [run] : []);
    });
    const removed = [...this.#changes.removed];
    this.dropChanges();
    return { runs, removed };
  }

  dropChanges(): void {
    this.#changes.runs.clear();
    this.#changes.removed.clear();
  }

  // Only a run with a job's variables, or with a launcher inside it, can be a rank.
  #isFolded(run: FollowedRun): boolean {
    const { start, node } = run.tracker;
    return !!this.#folding && (!!start?.env || !!node || this.#folded.has(run.id));
  }

  #isPresent(run: FollowedRun): boolean {
    return this.#places.find(run.id) === run;
  }

  #snapshotsOf(runs: Iterable<FollowedRun>): Snapshot[] {
    return [...runs]
      .filter((run) => run.hasBeenRead && !run.inDoubt && !run.problem && this.#isPresent(run))
      .map((run) => this.#earlier.snapshotOf(run));
  }
}
