/** Which runs an id that a user typed stands for. */
import { groupBy } from '../group-by.ts';
import { FOLDED_PREFIX, idIn, isJobRow, type Snapshot } from './snapshot.ts';

/** A writer whose fixed id is taken adds .2, then .3. */
const ATTEMPT = /^([^.]+)\.([2-9]|[1-9]\d+)$/;

function attemptOf(run: Snapshot): { stem: string; plain: string; nth: number } {
  const { id, place } = run;
  const stem = place === null ? id : id.slice(0, -place.length - 1);
  const [, plain = stem, nth = 1] = (isJobRow(run) ? null : ATTEMPT.exec(stem)) ?? [];
  return { stem, plain, nth: Number(nth) };
}

/** The id that stands for this attempt alone. */
export function attemptIdOf(run: Snapshot): string {
  const { plain, nth } = attemptOf(run);
  return idIn(run.place, `${plain}.${nth}`);
}

/** The id that `run` has now. A writer takes the next attempt's if the job writes to its log. */
export function presentIdOf(run: Snapshot, runs: Snapshot[]): string {
  const { plain, nth } = attemptOf(run);
  const isLater = (other: Snapshot): boolean =>
    (['place', 'host', 'pid', 'startedAt', 'name'] as const).every(
      (key) => other[key] === run[key],
    ) &&
    attemptOf(other).plain === plain &&
    attemptOf(other).nth > nth &&
    !other.isCopy;
  return (run.pid && run.startedAt && runs.find(isLater)?.id) || run.id;
}

/** Whether a log of this name can matter to `lookUp`. */
export function mayMatch(wanted: string, stem: string): boolean {
  const plain = ATTEMPT.exec(stem)?.[1] ?? stem;
  return (
    stem.startsWith(wanted) || wanted.startsWith(`${plain}@`) || wanted.startsWith(`${plain}.`)
  );
}

/** For each run or job that `wanted` may mean, its attempts: the one that started last comes first. */
export function lookUp(wanted: string, runs: Snapshot[]): Snapshot[][] {
  type Test = (name: string, run: Snapshot) => boolean;
  const whole: Test = (name, { place }) => idIn(place, name) === wanted;
  const placeless: Test = (name) => name === wanted;
  const begun: Test = (name, { place }) => idIn(place, name).startsWith(wanted);
  const all = runs.map((run) => ({ run, ...attemptOf(run) }));
  const rows = new Map(
    all.flatMap((one) => (isJobRow(one.run) ? [[one.run.id, one] as const] : [])),
  );

  // train.1 is not the start of train.10.
  const namesAttempt = /^[^.]+\.\d+$/.test(wanted);
  for (const test of namesAttempt ? [whole, placeless] : [whole, placeless, begun]) {
    const found = [
      all.filter(({ run, plain, stem }) => test(plain, run) || test(stem, run)),
      all.filter(({ run, plain, nth }) => nth === 1 && !isJobRow(run) && test(`${plain}.1`, run)),
      // A job also answers to the id of any of its ranks.
      all.flatMap(({ run, stem }) =>
        test(FOLDED_PREFIX + stem, run) ? (rows.get(run.foldedInto ?? '') ?? []) : [],
      ),
    ].find(({ length }) => length > 0);
    if (!found) continue;
    const attempts = groupBy(new Set(found.sort(latestFirst)), (one) =>
      idIn(one.run.place, one.plain),
    );
    return attempts.map((same) => same.map(({ run }) => run));
  }
  return [];
}

// Numbers are used again after a deletion. A log that is still empty has only just been made,
// unless a later attempt has passed it over: then it is a file of the user's own.
function latestFirst(a: { run: Snapshot; nth: number }, b: typeof a): number {
  const [first, second] = [a, b].map(({ run: { state, startedAt }, nth }) =>
    state === 'queued' && nth >= Math.max(a.nth, b.nth)
      ? Number.MAX_VALUE
      : Date.parse(startedAt ?? '') || 0,
  ) as [number, number];
  return second - first || b.nth - a.nth;
}
