/** Folds the ranks of one job into one row. */
import { NO_ESTIMATE } from '../estimate/eta.ts';
import { percentOf, toJsonCount, type JsonCount } from '../log/count.ts';
import { hasEnded, isLive, type RunState } from '../verdict/state.ts';
import type { Ranks, Snapshot } from './snapshot.ts';

export interface Change {
  runs: Snapshot[];
  removed: string[];
}

export const FOLDED_PREFIX = 'job-';
/** Outside a scheduler, a job that starts tomorrow looks like today's. */
const LATEST_JOIN_MS = 600_000;
const WORST_FIRST: RunState[] = [
  'failed',
  'lost',
  'stalled',
  'disconnected',
  'cancelling',
  'running',
  'queued',
  'cancelled',
  'done',
];

const keyOf = ({ rank, name, place }: Snapshot): string | null =>
  rank && JSON.stringify([rank.launch, rank.count, name, place]);

/** Follows changes to runs, and adds those to their jobs' rows. A rank comes back marked with its row. */
export class Folding {
  /** The runs of one name whose ranks were started together. */
  readonly #cohorts = new Map<string, { ranks: Map<string, Snapshot>; rowIds: string[] }>();
  readonly #keys = new Map<string, string>();

  apply(change: Change): Change {
    const touched = new Set<string>();
    const changed = new Set(change.runs.map(({ id }) => id));
    const runs = change.runs.filter(({ rank }) => !rank);
    const removed = [...change.removed];
    for (const id of change.removed) {
      const key = this.#keys.get(id);
      if (!key) continue;
      this.#keys.delete(id);
      this.#cohorts.get(key)?.ranks.delete(id);
      touched.add(key);
    }
    for (const run of change.runs) {
      const key = keyOf(run);
      if (!key) continue;
      const cohort = this.#cohorts.get(key) ?? { ranks: new Map<string, Snapshot>(), rowIds: [] };
      this.#cohorts.set(key, cohort);
      this.#keys.set(run.id, key);
      cohort.ranks.set(run.id, run);
      touched.add(key);
    }
    for (const key of touched) {
      const cohort = this.#cohorts.get(key);
      if (!cohort) continue;
      const rowIds: string[] = [];
      for (const group of groupsOf([...cohort.ranks.values()])) {
        const foldedInto = group.length > 1 ? FOLDED_PREFIX + group[0].id : null;
        const news = group
          .filter((run) => changed.has(run.id) || run.foldedInto !== foldedInto)
          .map((run) => ({ ...run, foldedInto }));
        for (const run of news) cohort.ranks.set(run.id, run);
        runs.push(...news);
        if (!foldedInto) continue;
        rowIds.push(foldedInto);
        if (news.length > 0 || change.removed.length > 0) runs.push(rowOf(foldedInto, group));
      }
      removed.push(...cohort.rowIds.filter((id) => !rowIds.includes(id)));
      cohort.rowIds = rowIds;
      if (cohort.ranks.size === 0) this.#cohorts.delete(key);
    }
    return { runs, removed };
  }
}

type Group = [Snapshot, ...Snapshot[]];

function oldestFirst(a: Snapshot, b: Snapshot): number {
  if (a.startedAt === b.startedAt) return a.id < b.id ? -1 : 1;
  return String(a.startedAt) < String(b.startedAt) ? -1 : 1;
}

/** A program may open a run of the same name again and again: each rank's nth go together. */
function groupsOf(runs: Snapshot[]): Group[] {
  const groups: { members: Group; taken: Set<number | undefined>; began: number }[] = [];
  for (const run of runs.sort(oldestFirst)) {
    const [index, began] = [run.rank?.index, Date.parse(run.startedAt ?? '') || 0];
    const group = groups.find(
      (one) => !one.taken.has(index) && (run.job || began - one.began < LATEST_JOIN_MS),
    );
    group?.members.push(run);
    group?.taken.add(index);
    if (!group) groups.push({ members: [run], taken: new Set([index]), began });
  }
  return groups.map(({ members }) => members);
}

/** In trouble, else due last, else least far along. */
export function slowestFirst(a: Snapshot, b: Snapshot): number {
  const share = ({ done, total }: Snapshot): number => Number(done) / (Number(total) || 1);
  return (
    WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state) ||
    (b.etaSeconds ?? Infinity) - (a.etaSeconds ?? Infinity) ||
    (isLive(a.state) ? share(a) - share(b) : 0) ||
    (a.rank?.index ?? 0) - (b.rank?.index ?? 0)
  );
}

function sumOf(counts: (JsonCount | null)[]): bigint | null {
  return counts.includes(null)
    ? null
    : counts.reduce((sum: bigint, one) => sum + BigInt(one ?? 0), 0n);
}

function rowOf(id: string, group: Group): Snapshot {
  const [first] = group;
  const ordered = group.toSorted(slowestFirst);
  const [slowest = first] = ordered;
  // While any rank is live the job can be cancelled, whatever has become of the others.
  const { state } = ordered.find((run) => isLive(run.state)) ?? slowest;
  const [done, total] = [sumOf(group.map((run) => run.done)), sumOf(group.map((run) => run.total))];
  const shared = <K extends keyof Snapshot>(key: K): Snapshot[K] | null =>
    group.every((run) => run[key] === first[key]) ? first[key] : null;
  const rates = (isLive(state) ? group.filter((run) => isLive(run.state)) : group).map(
    ({ rate }) => rate,
  );
  const count = first.rank?.count ?? group.length;
  const holdsUp = slowest.state !== 'done' && slowest.state !== 'cancelled';
  const ranks: Ranks = {
    count,
    reporting: group.length,
    straggler: holdsUp
      ? { rank: slowest.rank?.index ?? 0, id: slowest.id, host: slowest.host, state: slowest.state }
      : null,
  };
  const elapsed = group.flatMap(({ elapsedSeconds }) => elapsedSeconds ?? []);
  return {
    ...slowest,
    ...(slowest.state === 'running' ? {} : NO_ESTIMATE),
    id,
    state,
    startedAt: first.startedAt,
    backend: shared('backend'),
    device: shared('device'),
    deviceUuid: shared('deviceUuid'),
    host: shared('host'),
    pid: null,
    done: done === null ? null : toJsonCount(done),
    total: total === null ? null : toJsonCount(total),
    percent:
      done === null
        ? null
        : percentOf(
            done,
            total,
            group.every((run) => hasEnded(run.state)),
          ),
    elapsedSeconds: elapsed.length > 0 ? Math.max(...elapsed) : null,
    rate: rates.includes(null) ? null : rates.reduce((sum: number, rate) => sum + (rate ?? 0), 0),
    results: {},
    notes:
      group.length < count
        ? [`Only ${group.length} of its ${count} ranks report, and the figures are theirs.`]
        : [],
    skippedLines: 0,
    warnings: [],
    canForceStop: false,
    parent: null,
    activity: null,
    rank: null,
    foldedInto: null,
    ranks,
  };
}
