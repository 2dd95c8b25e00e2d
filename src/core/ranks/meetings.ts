/** From the record of NCCL's calls: which call each rank is in, and who has not come to it. */
import type { Call, Communicator, Counts } from '../log/ranks-schema.ts';
import type { Absence, Absentee, Meeting, SeenRank } from './model.ts';

export interface Member {
  rank: SeenRank;
  communicator: Communicator;
}

/** By communicator, and then by the rank's number in it. */
export type Members = Map<string, Map<number, Member>>;

type Series = 'joins' | 'splits' | 'collectives';
type Direction = 'sends' | 'receives';

const NONE: Counts = [0, 0, 0];
const OPPOSITE = { sends: 'receives', receives: 'sends' } as const;

export function membersOf(ranks: SeenRank[]): Members {
  const members: Members = new Map();
  for (const rank of ranks) {
    for (const communicator of rank.communicators) {
      const known = members.get(communicator.id) ?? new Map<number, Member>();
      members.set(communicator.id, known.set(communicator.rank, { rank, communicator }));
    }
  }
  return members;
}

export const seriesOf = ({ kind }: Call): Series | Direction =>
  (({ join: 'joins', split: 'splits', send: 'sends', receive: 'receives' }) as const)[
    kind as 'join'
  ] ?? 'collectives';

/** Null if it is not known. */
function countsWith({ peers }: Communicator, peer: number, direction: Direction): Counts | null {
  if (!peers) return null;
  return peers.find(({ from, to }) => from <= peer && peer <= to)?.[direction] ?? NONE;
}

/** The counts that a call is numbered among. */
export function countsOf(communicator: Communicator, call: Call): Counts | null {
  const series = seriesOf(call);
  return series === 'sends' || series === 'receives'
    ? countsWith(communicator, call.peer ?? -1, series)
    : communicator[series];
}

/** A rank that has ended or been suspended does not do its part of a call that it has begun. */
const isOutOfAction = ({ end, standing }: SeenRank): boolean =>
  !!end || standing?.doing === 'stopped';

/** Adds `member` if it has not reached call `number`. */
function check(
  absence: Absence,
  member: Member | undefined,
  counts: Counts | null,
  number: number,
) {
  const rank = member?.rank;
  if (!rank || (!isOutOfAction(rank) && (rank.callsSince === null || !counts))) {
    absence.hasUnseen = true;
    return;
  }
  const [called, begun, completed] = counts ?? NONE;
  // NCCL's own calls to CUDA wait for a kernel that runs, so such a rank cannot connect.
  const isBehindKernel = !!rank.kernel && member.communicator.calls.some((one) => one.isOnHost);
  const reached = isOutOfAction(rank) || isBehindKernel ? completed : begun;
  if (reached < number) absence.absent.push({ rank, isQueued: called >= number });
}

/** Finds each absence once, since thousands of ranks may share it. */
class Absences {
  readonly #members: Members;
  readonly #known = new Map<string, Absence>();
  readonly #behind = new Map<string, number[]>();

  constructor(members: Members) {
    this.#members = members;
  }

  from({ id, size }: Communicator, series: Series, number: number): Absence {
    const key = `${id} ${series} ${number}`;
    let absence = this.#known.get(key);
    if (absence) return absence;
    const members = this.#members.get(id) ?? new Map<number, Member>();
    this.#known.set(key, (absence = { absent: [], hasUnseen: members.size < size }));
    for (const one of members.values()) check(absence, one, one.communicator[series], number);
    return absence;
  }

  /** For a rank's sends to, or receives from, a range of peers. */
  amongPeers(own: Communicator, from: number, to: number, direction: Direction, number: number) {
    const members = this.#members.get(own.id);
    const absence: Absence = { absent: [], hasUnseen: false };
    const last = Math.min(to, own.size - 1);
    const peers =
      last > from
        ? this.#mayBeBehind(own, OPPOSITE[direction], number).filter((p) => from <= p && p <= last)
        : [from];
    absence.hasUnseen = last > from && (members?.size ?? 0) < own.size;
    for (const peer of peers.filter((one) => one !== own.rank)) {
      const member = members?.get(peer);
      const counts = member && countsWith(member.communicator, own.rank, OPPOSITE[direction]);
      check(absence, member, counts ?? null, number);
    }
    return absence;
  }

  /** Leaves out those that have reached this call with every peer, as in an all-to-all. */
  #mayBeBehind({ id, size }: Communicator, direction: Direction, number: number): number[] {
    const key = `${id} ${direction} ${number}`;
    const hasReachedAll = ({ rank, communicator }: Member): boolean =>
      rank.callsSince !== null &&
      !isOutOfAction(rank) &&
      (communicator.peers ?? [])
        .filter((range) => range[direction][1] >= number)
        .reduce((sum, { from, to }) => sum + to - from + 1, 0) >= size;
    const behind =
      this.#behind.get(key) ??
      [...(this.#members.get(id) ?? [])].flatMap(([peer, one]) => (hasReachedAll(one) ? [] : peer));
    this.#behind.set(key, behind);
    return behind;
  }
}

/** Whether the rank has made a call on it that has not ended. */
export function isOpen({ joins, splits, collectives, peers }: Communicator): boolean {
  const withPeers = (peers ?? []).flatMap(({ sends, receives }) => [sends, receives]);
  return [joins, splits, collectives, ...withPeers].some(([called, , ended]) => called > ended);
}

const isUnderWay = ([, begun, completed]: Counts): boolean => begun > completed;

/** Several calls may have begun together. The one to name is the first that a rank lacks. */
function awaitedNumber(own: Counts, absent: Absentee[], id: string, series: Series): number {
  const reached = absent[0]?.rank.communicators.find((one) => one.id === id)?.[series][1] ?? 0;
  return Math.min(own[1], Math.max(own[2], reached) + 1);
}

function* meetingsIn(member: Member, absences: Absences, members: Members): Iterable<Meeting> {
  const { communicator } = member;
  const { id, calls } = communicator;
  for (const series of ['joins', 'splits', 'collectives'] as const) {
    const counts = communicator[series];
    if (!isUnderWay(counts)) continue;
    const absence = absences.from(communicator, series, counts[1]);
    const number = awaitedNumber(counts, absence.absent, id, series);
    const call = calls.find((one) => seriesOf(one) === series && one.number === number) ?? null;
    yield { ...member, call, absence };
  }
  for (const range of communicator.peers ?? []) {
    for (const direction of ['sends', 'receives'] as const) {
      if (!isUnderWay(range[direction])) continue;
      const [, begun, completed] = range[direction];
      const absence = absences.amongPeers(communicator, range.from, range.to, direction, begun);
      const open = calls.filter(
        (one) =>
          seriesOf(one) === direction &&
          one.number > completed &&
          range.from <= (one.peer ?? -1) &&
          (one.peer ?? -1) <= range.to,
      );
      const awaited = absence.absent[0]?.rank;
      const isWithAwaited = ({ peer }: Call): boolean =>
        !awaited || members.get(id)?.get(peer ?? -1)?.rank === awaited;
      yield { ...member, call: open.find(isWithAwaited) ?? null, absence };
    }
  }
}

/** For each rank that is in a call. Those of its calls that lack a rank come first. */
export function meetingsOf(ranks: SeenRank[], members: Members): Map<SeenRank, Meeting[]> {
  const absences = new Absences(members);
  const lacks = ({ absence }: Meeting): number =>
    2 * Number(absence.absent.length > 0) + Number(absence.hasUnseen);
  const all = new Map<SeenRank, Meeting[]>();
  for (const rank of ranks) {
    if (rank.callsSince === null || isOutOfAction(rank)) continue;
    const meetings = rank.communicators.flatMap((communicator) => [
      ...meetingsIn({ rank, communicator }, absences, members),
    ]);
    if (meetings.length > 0)
      all.set(
        rank,
        meetings.sort((a, b) => lacks(b) - lacks(a)),
      );
  }
  return all;
}
