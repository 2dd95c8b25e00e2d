import type { Snapshot } from './snapshot.ts';

/** The latest earlier run of the same name and unit that did all its work. */
export function lastTimeOf(run: Snapshot, all: Iterable<Snapshot>): Snapshot | null {
  let last: Snapshot | null = null;
  for (const other of all) {
    const same =
      other.name === run.name &&
      other.unit === run.unit &&
      other.rank?.count === run.rank?.count &&
      other.ranks?.count === run.ranks?.count &&
      other.foldedInto !== (run.foldedInto ?? '');
    const whole = other.state === 'done' && (other.percent ?? 100) === 100;
    const { startedAt } = other;
    if (!same || !whole || !startedAt || startedAt >= (run.startedAt ?? '')) continue;
    if (startedAt > (last?.startedAt ?? '')) last = other;
  }
  return last;
}

/** The same for runs that should take as long as each other. Null for a run with no total. */
export function workKeyOf({ name, unit, total, device, backend, rank }: Snapshot): string | null {
  if (total === null) return null;
  return JSON.stringify([name, unit, total, device, backend, rank?.index, rank?.count]);
}
