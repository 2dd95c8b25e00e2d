/** Sorts the runs of one name and one launcher's address into launches, and those into epochs. */
import { groupBy, groupsByKey, type Some } from '../group-by.ts';
import { isLive } from '../verdict/state.ts';
import type { RanksOfRun } from '../run/as-ranks.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

/** What folding needs to know of a rank's run beyond its snapshot. */
export interface RankFacts {
  /** The same text for all runs of one process, where that is known. */
  process: string | null;
  /** No relaunch can have the same `rank.launch`. */
  launchIsUnique: boolean;
  /** When its log last grew, in milliseconds by our own clock. */
  heardAt: number;
  seen: RanksOfRun;
}

export interface Member extends RankFacts {
  run: Snapshot;
  index: number;
  /** In milliseconds, by its own machine's clock. */
  began: number;
  /** The id of the row that it was last seen in. */
  rowId: string | undefined;
  /** Its log was removed while its job was live. */
  isRemoved: boolean;
}

/** The runs of one process, oldest first. */
type Process = Some<Member>;

/** Outside a scheduler, a job that starts tomorrow looks like today's. */
export const LATEST_JOIN_MS = 600_000;
/** A launcher takes a moment to stop the other ranks when one has failed. */
const LATEST_JOIN_AFTER_TROUBLE_MS = 15_000;

export const oldestFirst = (a: Member, b: Member): number =>
  a.began - b.began || (a.run.id < b.run.id ? -1 : 1);

/** Each launch has at most one process for each rank. All are oldest first, as `members` must be. */
export function launchesOf(members: Member[]): Member[][] {
  if (members[0]?.launchIsUnique) return [members];
  // A run whose process is not known counts as a process of its own.
  const processes = groupBy(members, (one) =>
    one.process === null ? one : `${one.index} ${one.process}`,
  );
  const byRank = groupBy(processes, ([{ index }]) => index);
  const [first = []] = byRank;
  // Counting needs no clock, but goes wrong where a launch died before all its ranks reported.
  const launches = byRank.every(({ length }) => length === first.length)
    ? first.map((_, nth) => byRank.flatMap((own) => own.slice(nth, nth + 1)))
    : cutAtRepeats(processes);
  return launches.flatMap(cutAtPauses).map((launch) => launch.flat().sort(oldestFirst));
}

/** Between two processes of one rank a launch began: at the longest gap in the starts. */
function cutAtRepeats(processes: Process[]): Process[][] {
  const cuts = [0];
  const lastOf = new Map<number, number>();
  const gapBefore = (at: number): number =>
    (processes[at]?.[0].began ?? 0) - (processes[at - 1]?.[0].began ?? 0);
  processes.forEach(([{ index }], at) => {
    const twin = lastOf.get(index) ?? -1;
    lastOf.set(index, at);
    if (twin < (cuts.at(-1) ?? 0)) return;
    let cut = at;
    for (let one = at - 1; one > twin; one--) if (gapBefore(one) > gapBefore(cut)) cut = one;
    cuts.push(cut);
  });
  return cuts.map((cut, i) => processes.slice(cut, cuts[i + 1]));
}

/** A rank that starts long after the others have stopped is of the next launch. */
function cutAtPauses(processes: Process[]): Process[][] {
  const launches: { processes: Process[]; until: number; live: boolean; troubled: boolean }[] = [];
  for (const own of processes.sort(([a], [b]) => oldestFirst(a, b))) {
    const [{ began, run }] = own;
    let launch = launches.at(-1);
    const usual = run.job ? Infinity : LATEST_JOIN_MS;
    const longest = launch?.troubled && !launch.live ? LATEST_JOIN_AFTER_TROUBLE_MS : usual;
    if (!launch || began - launch.until > longest) {
      launches.push((launch = { processes: [], until: began, live: false, troubled: false }));
    }
    const last = own.at(-1) ?? own[0];
    const { state, elapsedSeconds } = last.run;
    launch.processes.push(own);
    launch.until = Math.max(launch.until, last.began + (elapsedSeconds ?? 0) * 1000);
    launch.live ||= isLive(state);
    launch.troubled ||= !isLive(state) && state !== 'done';
  }
  return launches.map((launch) => launch.processes);
}

/** A program may open a run of the same name again and again: each rank's nth go together. */
export function epochsOf(launch: Member[]): Some<Member>[] {
  const epochs: Some<Member>[] = [];
  const rows = groupsByKey(launch, ({ rowId }) => rowId);
  const stacks = groupBy(launch, ({ index }) => index).map((own) => own.reverse());
  // Rows that were made before an older run had been read are no guide.
  const trustsRows = !stacks.some((own) => own.some((run, i) => !run.rowId && own[i - 1]?.rowId));
  const placed = new Set<Member>();
  while (placed.size < launch.length) {
    const next = new Set(stacks.flatMap((own) => own.at(-1) ?? []));
    // Where a log was removed, counting goes wrong. So a run waits for those that it was seen with.
    const isDue = (member: Member): boolean => next.has(member) || placed.has(member);
    const due = groupBy([...next], ({ rowId }) => rowId)
      .filter(([{ rowId }]) => !rowId || !trustsRows || rows.get(rowId)?.every(isDue))
      .flat();
    const epoch = (due.length > 0 ? due : [...next]).sort(oldestFirst) as Some<Member>;
    for (const member of epoch) placed.add(member);
    for (const own of stacks) if (placed.has(own.at(-1) ?? epoch[0])) own.pop();
    epochs.push(epoch);
  }
  return epochs;
}
