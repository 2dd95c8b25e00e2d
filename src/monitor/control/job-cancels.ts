import type { FoldedJob } from '../../core/folding/folding.ts';
import { isLive } from '../../core/verdict/state.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import { cancelRuns } from './stopping.ts';

interface Finder {
  job(id: string): FoldedJob | undefined;
  runsAmong(members: FoldedJob['launch']): FollowedRun[];
}

/** Cancels all of a job's ranks, and for as long as this monitor lasts, those that report late. */
export class JobCancels {
  readonly #finder: Finder;
  /** By the id of each job that lacks ranks, those that have been asked. */
  readonly #asked = new Map<string, Set<string>>();

  constructor(finder: Finder) {
    this.#finder = finder;
  }

  async cancel(job: FoldedJob): Promise<void> {
    const { row, members, launch } = job;
    const busy = new Set(members.filter(({ run }) => isLive(run.state)).map(({ index }) => index));
    // A rank may be an epoch ahead or behind, and so be in another row.
    const elsewhere = launch.filter(({ run, index }) => isLive(run.state) && !busy.has(index));
    const targets = isLive(row.state) ? [...members, ...elsewhere] : members;
    if (isLive(row.state) && lacksRanks(job)) {
      this.#asked.set(row.id, new Set(targets.map(({ run }) => run.id)));
    }
    await cancelRuns(this.#finder.runsAmong(targets));
  }

  /** For after each change. */
  catchUp(): void {
    for (const [id, asked] of this.#asked) {
      const job = this.#finder.job(id);
      // Once those that were asked have stopped, a newcomer may be the first rank of a relaunch.
      const isSameLaunch = job?.members.some(
        ({ run, launchIsUnique }) => launchIsUnique || (asked.has(run.id) && isLive(run.state)),
      );
      if (!job || !isSameLaunch || !lacksRanks(job)) this.#asked.delete(id);
      if (!job || !isSameLaunch) continue;
      const late = job.members.filter(({ run }) => !asked.has(run.id));
      for (const { run } of late) asked.add(run.id);
      // One that cannot be asked goes on showing as running.
      cancelRuns(this.#finder.runsAmong(late)).catch(() => undefined);
    }
  }
}

const lacksRanks = ({ members }: FoldedJob): boolean =>
  members.length < (members[0].run.rank?.count ?? 0);
