/** The window's list: trouble first, then live runs, then history by day. */
import { groupsByKey } from '../group-by.ts';
import { isLive, RUN_STATES } from '../verdict/state.ts';
import { formatDay, startOfDay } from '../words/dates.ts';
import { formatDevice } from '../words/format.ts';
import { valuesInOrder } from '../words/values.ts';
import { hasWords, matches, type RunFilter } from './filter.ts';
import { countOf } from '../snapshot/progress.ts';
import { fractionOf, type Snapshot } from '../snapshot/snapshot.ts';

const FRESH_FAILURE_MS = 86_400_000;

const SORT_KEYS = {
  state: (run) => RUN_STATES.indexOf(run.state),
  name: (run) => run.name,
  started: (run) => Date.parse(run.startedAt ?? ''),
  device: (run) => `${formatDevice(run)} ${run.place ?? ''}`,
  progress: fractionOf,
  // The column has a percentage where there is one. Bare counts come before all of those.
  done: (run) =>
    run.percent ?? (run.progress?.total ? NaN : -1 / (1 + Number(countOf(run).done ?? NaN))),
  value: (run) => Number(valuesInOrder(run)[0]?.[1]),
  rate: (run) => countOf(run).rate,
  elapsed: (run) => run.elapsedSeconds,
  eta: (run) => run.etaSeconds,
} satisfies Record<string, (run: Snapshot) => string | number | null>;

export type Column = keyof typeof SORT_KEYS;

export interface Sort {
  column: Column;
  descends: boolean;
}

export const NEWEST_FIRST: Sort = { column: 'started', descends: true };

export interface GroupEntry {
  key: string;
  title: string;
  count: number;
}

export interface RunEntry {
  /** The run's id. */
  key: string;
  depth: number;
  /** How many fold under it. */
  inside: number;
}

export type Entry = GroupEntry | RunEntry;

export const isRun = (entry: Entry | undefined): entry is RunEntry => !!entry && 'depth' in entry;

export function isInTrouble(run: Snapshot): boolean {
  const { state, job, brokenValues, ranks } = run;
  const lostARank = !!ranks?.straggler && !isLive(ranks.straggler.state);
  return (
    isLive(state) &&
    (state === 'stalled' ||
      !!job?.overrunSeconds ||
      brokenValues.length > 0 ||
      lostARank ||
      run.memory?.outInSeconds != null)
  );
}

/** By the id that they fold under, with the rows of their own under the empty one. In the order given. */
export function familiesOf(runs: Snapshot[]): Map<string, Snapshot[]> {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const above = (run: Snapshot): Snapshot | undefined => {
    const outer = byId.get(run.foldedInto ?? '') ?? byId.get(run.parent ?? '');
    return outer && (isLive(outer.state) || !isLive(run.state)) ? outer : undefined;
  };
  // Logs are anyone's files, and may name each other.
  const hasATop = (run: Snapshot | undefined, steps = 16): boolean =>
    !run || (steps > 0 && hasATop(above(run), steps - 1));
  return groupsByKey(runs, (run) => (hasATop(run) ? (above(run)?.id ?? '') : ''));
}

/** The runs that fold under these, at any depth. */
export function runsInside(ids: string[], families: Map<string, Snapshot[]>): Snapshot[] {
  const inside = ids.flatMap((id) => families.get(id) ?? []);
  return inside.length > 0
    ? [
        ...inside,
        ...runsInside(
          inside.map(({ id }) => id),
          families,
        ),
      ]
    : [];
}

/** A failure needs attention for a day, or until that job has been started again. */
function freshFailures(newestFirst: Snapshot[], now: number): Set<Snapshot> {
  const [fresh, seen] = [new Set<Snapshot>(), new Set<string>()];
  for (const run of newestFirst) {
    if (run.isCopy) continue;
    // The tasks of an array have one name, and are not each other's retries.
    const job = `${run.name}\n${run.place}\n${run.job?.arrayTask}`;
    if (!seen.has(job) && (run.state === 'failed' || run.state === 'lost')) {
      const endedAt = Date.parse(run.startedAt ?? '') + (run.elapsedSeconds ?? 0) * 1000;
      if (now - endedAt < FRESH_FAILURE_MS) fresh.add(run);
    }
    seen.add(job);
  }
  return fresh;
}

/** What is unknown comes last, either way round. */
function sorted(runs: Snapshot[], { column, descends }: Sort): Snapshot[] {
  const words = new Intl.Collator(undefined, { numeric: true });
  const keyed = runs.map((run) => ({ run, key: SORT_KEYS[column](run) ?? NaN }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (Number.isNaN(a) || Number.isNaN(b))
      return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
    const order = typeof a === 'string' ? words.compare(a, String(b)) : a - Number(b);
    return (descends ? -order : order) || 0;
  });
  return keyed.map(({ run }) => run);
}

export interface Wishes {
  filter: RunFilter;
  sort: Sort;
  unfolded: ReadonlySet<string>;
  now: number;
}

/** `families` are newest first. History is by day only while it is sorted by its start. */
export function arrange(families: Map<string, Snapshot[]>, wishes: Wishes): Entry[] {
  const { filter, sort, unfolded, now } = wishes;
  const inside = ({ id }: Snapshot): Snapshot[] => families.get(id) ?? [];
  const rest = { ...filter, text: '' };
  const isNamed = (run: Snapshot): boolean => hasWords(run, filter) || inside(run).some(isNamed);
  const rows = families.get('') ?? [];
  const failures = freshFailures(rows, now);

  let day = { from: NaN, to: NaN, title: '' };
  function titleOf(run: Snapshot): string {
    if (isInTrouble(run) || failures.has(run)) return 'Needs attention';
    if (isLive(run.state)) return 'Live';
    if (sort.column !== 'started') return 'Ended';
    if (!run.startedAt) return 'No date';
    const at = Date.parse(run.startedAt);
    if (!(at >= day.from && at < day.to))
      day = { from: startOfDay(at), to: startOfDay(at, 1), title: formatDay(at, now) };
    return day.title;
  }
  const wanted = rows.filter((run) => matches(run, rest) && isNamed(run));
  const groups = new Map<string, Snapshot[]>([
    ['Needs attention', []],
    ['Live', []],
    ...groupsByKey(sorted(wanted, sort), titleOf),
  ]);

  // A live run can still be saved.
  groups.get('Needs attention')?.sort((a, b) => Number(failures.has(a)) - Number(failures.has(b)));

  const entriesOf = (run: Snapshot, depth: number): Entry[] => [
    { key: run.id, depth, inside: inside(run).length },
    ...(unfolded.has(run.id) ? inside(run) : [])
      .toSorted((a, b) => (a.rank?.index ?? 0) - (b.rank?.index ?? 0))
      .flatMap((one) => entriesOf(one, depth + 1)),
  ];
  return [...groups].flatMap(([title, runs]) =>
    runs.length === 0
      ? []
      : [
          { key: `/${title}`, title, count: runs.length },
          ...runs.flatMap((run) => entriesOf(run, 0)),
        ],
  );
}
