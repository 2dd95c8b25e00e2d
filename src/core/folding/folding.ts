/** Folds the ranks of one job into one row. */
import type { Some } from '../group-by.ts';
import { isStartedByHand } from '../jobs/job.ts';
import { withAllLost } from '../run/as-ranks.ts';
import { hasEnded, isLive } from '../verdict/state.ts';
import { absenceOf, NONE_ABSENT, type Absence } from './absent-ranks.ts';
import { rowOf } from './job-row.ts';
import { judgeJob } from './job-verdict.ts';
import { epochsOf, launchesOf, oldestFirst, type Member, type RankFacts } from './launches.ts';
import { FOLDED_PREFIX, type Snapshot } from '../snapshot/snapshot.ts';

export interface Change {
  runs: Snapshot[];
  removed: string[];
}

/** The id of each rank's row, kept from one reading to the next. */
export interface RowIds {
  get(run: Snapshot): string | undefined;
  set(run: Snapshot, rowId: string | undefined): void;
}

export interface FoldedJob {
  row: Snapshot;
  members: Some<Member>;
  /** Their runs, with what the job's verdict makes of each. */
  ranks: Snapshot[];
  /** The runs of all its epochs. */
  launch: Member[];
}

/** The runs of one name whose ranks may have been started together. */
interface Cohort {
  key: string;
  members: Map<string, Member>;
  /** By each row's id, what else it depends on besides its ranks' snapshots. */
  outlooks: Map<string, string>;
}

const keyOf = ({ rank, name, place }: Snapshot): string | null =>
  rank && JSON.stringify([rank.launch, rank.count, isStartedByHand(rank) || name, place]);

/**
 * Follows changes to runs, and adds those to their jobs' rows. A rank comes back marked with its row.
 * A row is named after the first rank that was seen in it, and keeps that id.
 */
export class Folding {
  readonly #factsOf: (run: Snapshot) => RankFacts;
  readonly #rowIds: RowIds;
  readonly #cohorts = new Map<string, Cohort>();
  readonly #cohortOf = new Map<string, Cohort>();
  readonly #jobs = new Map<string, FoldedJob>();
  readonly #dueAt = new Map<Cohort, number>();

  constructor(factsOf: (run: Snapshot) => RankFacts, rowIds: RowIds) {
    this.#factsOf = factsOf;
    this.#rowIds = rowIds;
  }

  /** When a row next changes with no change to any run. */
  get dueAt(): number {
    return [...this.#dueAt.values()].reduce((first, at) => Math.min(first, at), Infinity);
  }

  /** By its id, or by `job-` and the id of any of its ranks. */
  job(id: string): FoldedJob | undefined {
    if (!id.startsWith(FOLDED_PREFIX)) return undefined;
    const rankId = id.slice(FOLDED_PREFIX.length);
    const rowId = this.#cohortOf.get(rankId)?.members.get(rankId)?.rowId;
    return this.#jobs.get(id) ?? this.#jobs.get(rowId ?? '');
  }

  /** `now` is in milliseconds, by the same clock as the ranks' `heardAt`. */
  apply(change: Change, now: number): Change {
    const result: Change = { runs: [], removed: [...change.removed] };
    const touched = new Set([...this.#dueAt].flatMap(([cohort, at]) => (at <= now ? cohort : [])));
    const changed = new Set(change.removed);
    for (const id of change.removed) this.#remove(id, touched);
    for (const run of change.runs) {
      changed.add(run.id);
      if (!this.#put(run, touched)) result.runs.push(run);
    }
    for (const cohort of touched) this.#refold(cohort, changed, now, result);
    return result;
  }

  // The row of a live job goes on counting the rank, or it could be done without it.
  #remove(id: string, touched: Set<Cohort>): void {
    const cohort = this.#cohortOf.get(id);
    const member = cohort?.members.get(id);
    if (!cohort || !member) return;
    touched.add(cohort);
    const row = this.#jobs.get(member.rowId ?? '')?.row;
    if (!row || !isLive(row.state)) return this.#forget(cohort, id);
    member.isRemoved = true;
    if (hasEnded(member.run.state)) return;
    member.run = { ...member.run, state: 'lost', rate: null };
    member.seen = withAllLost(member.seen);
  }

  #forget(cohort: Cohort, id: string): void {
    cohort.members.delete(id);
    this.#cohortOf.delete(id);
  }

  /** Returns whether it is a rank. */
  #put(run: Snapshot, touched: Set<Cohort>): boolean {
    const [key, former] = [keyOf(run), this.#cohortOf.get(run.id)];
    const before = former?.members.get(run.id);
    const isKnown = former?.key === key && before?.run.startedAt === run.startedAt;
    if (former && !isKnown) {
      this.#forget(former, run.id);
      touched.add(former);
    }
    if (!key) return false;
    const cohort = this.#cohorts.get(key) ?? { key, members: new Map(), outlooks: new Map() };
    this.#cohorts.set(key, cohort);
    this.#cohortOf.set(run.id, cohort);
    cohort.members.set(run.id, {
      ...this.#factsOf(run),
      run,
      index: run.rank?.index ?? 0,
      began: Date.parse(run.startedAt ?? '') || 0,
      rowId: isKnown ? before.rowId : this.#rowIds.get(run),
      isRemoved: false,
    });
    touched.add(cohort);
    return true;
  }

  #refold(cohort: Cohort, changed: Set<string>, now: number, result: Change): void {
    const former = cohort.outlooks;
    cohort.outlooks = new Map();
    this.#dueAt.delete(cohort);
    const isFree = (id: string): boolean =>
      !cohort.outlooks.has(id) && (former.has(id) || !this.#jobs.has(id));

    for (const { members, launch, absence } of epochsIn(cohort, now)) {
      if (members.every(({ isRemoved }) => isRemoved)) {
        for (const { run } of members) this.#forget(cohort, run.id);
        continue;
      }
      const id = nameOf(members, cohort, isFree);
      const news = members.filter(({ run, rowId }) => changed.has(run.id) || rowId !== id);
      for (const member of news) {
        if (member.rowId !== id) this.#rowIds.set(member.run, id);
        member.rowId = id;
        member.run = { ...member.run, foldedInto: id ?? null };
        if (!id && !member.isRemoved) result.runs.push(member.run);
      }
      if (!id) continue;
      const outlook = `${members.length} ${absence.awaited} ${absence.behind.map(({ state }) => state)}`;
      cohort.outlooks.set(id, outlook);
      let job = this.#jobs.get(id);
      if (!job || news.length > 0 || outlook !== former.get(id)) {
        const verdict = judgeJob(members);
        const before = new Map(job?.ranks.map((run) => [run.id, run.state]));
        const fresh = new Set(news);
        for (const [at, run] of verdict.runs.entries()) {
          const member = members[at] as Member;
          if (!member.isRemoved && (fresh.has(member) || run.state !== before.get(run.id)))
            result.runs.push(run);
        }
        job = { row: rowOf(id, verdict, absence), ranks: verdict.runs, members, launch };
        result.runs.push(job.row);
      }
      this.#jobs.set(id, { ...job, members, launch });
      if (absence.until < (this.#dueAt.get(cohort) ?? Infinity))
        this.#dueAt.set(cohort, absence.until);
    }

    for (const id of former.keys()) {
      if (cohort.outlooks.has(id)) continue;
      this.#jobs.delete(id);
      result.removed.push(id);
    }
    if (cohort.members.size === 0) this.#cohorts.delete(cohort.key);
  }
}

function* epochsIn(
  cohort: Cohort,
  now: number,
): Iterable<{ members: Some<Member>; launch: Member[]; absence: Absence }> {
  const launches = launchesOf([...cohort.members.values()].sort(oldestFirst));
  for (const launch of launches) {
    const epochs = epochsOf(launch);
    const latest = new Map<number, Member>();
    for (const members of epochs) {
      for (const member of members) latest.set(member.index, member);
      const count = members[0].run.rank?.count ?? 0;
      const isLast = launch === launches.at(-1) && members === epochs.at(-1);
      const { heardAt, run } = launch[0] ?? members[0];
      const launchedAt = isLast ? heardAt - (run.elapsedSeconds ?? 0) * 1000 : null;
      const absence =
        members.length < count
          ? absenceOf(members, count, { latest: [...latest.values()], launchedAt, now })
          : NONE_ABSENT;
      yield { members, launch, absence };
    }
  }
}

/** A rank that has never had company has no row. */
function nameOf(
  members: Some<Member>,
  cohort: Cohort,
  isFree: (id: string) => boolean,
): string | undefined {
  // A rank that was first taken for one of the launch before must not carry off that row's id.
  const fits = (id: string): boolean => {
    const namesake = cohort.members.get(id.slice(FOLDED_PREFIX.length));
    return isFree(id) && (!namesake || members.includes(namesake));
  };
  const kept = members.find(({ rowId }) => rowId !== undefined && fits(rowId))?.rowId;
  if (kept || members.length < 2) return kept;
  const ids = members.map(({ run }) => FOLDED_PREFIX + run.id);
  return ids.find(isFree) ?? `${FOLDED_PREFIX}${members[0].began}-${members[0].run.id}`;
}
