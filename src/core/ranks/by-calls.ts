/** Follows the waits from rank to rank through their NCCL calls, across communicators. */
import type { Some } from '../group-by.ts';
import { likeliestAmong } from './by-places.ts';
import { meetingsOf, membersOf } from './meetings.ts';
import { mismatchIn } from './mismatch.ts';
import {
  byIndex,
  isAtWork,
  type Absence,
  type Absentee,
  type Holdup,
  type Meeting,
  type SeenRank,
} from './model.ts';

type Meetings = Map<SeenRank, Meeting[]>;

/** A host in one of these waits may be waiting for its open call. In any other it is held elsewhere. */
const MAY_AWAIT_A_CALL = [null, 'ranks', 'gpu', 'polling', 'lock', 'something'];

/** A call can stay open while its rank does other work. */
const waits = (rank: SeenRank): boolean => !isAtWork(rank) && !rank.kernel;

function waitsInTurn({ rank, isQueued }: Absentee, meetings: Meetings): boolean {
  if (!meetings.has(rank) || rank.kernel) return false;
  return isQueued || MAY_AWAIT_A_CALL.includes(rank.standing?.doing ?? null);
}

/** Every call that the waiters are in, or are led to, and the ranks at which that ends. */
function follow(waiters: SeenRank[], meetings: Meetings): { reached: Meeting[]; ends: SeenRank[] } {
  const [ranks, ends, absences] = [new Set(waiters), new Set<SeenRank>(), new Set<Absence>()];
  const reached: Meeting[] = [];
  for (const rank of ranks) {
    for (const meeting of meetings.get(rank) ?? []) {
      reached.push(meeting);
      if (absences.has(meeting.absence)) continue;
      absences.add(meeting.absence);
      for (const one of meeting.absence.absent)
        (waitsInTurn(one, meetings) ? ranks : ends).add(one.rank);
    }
  }
  return { reached, ends: [...ends] };
}

/** Every rank here lacks another, so a walk from any comes back to one that it has passed. */
function circleFrom(start: SeenRank, meetings: Meetings): Meeting[] {
  const walk = new Map<SeenRank, Meeting>();
  let rank: SeenRank | undefined = start;
  while (rank && !walk.has(rank)) {
    const meeting: Meeting | undefined = meetings.get(rank)?.[0];
    if (meeting) walk.set(rank, meeting);
    rank = meeting?.absence.absent[0]?.rank;
  }
  const all = [...walk.values()];
  return all.slice(all.findIndex((one) => one.rank === rank));
}

/** The call that fewest ranks are in leads, and of equals the one on the least used communicator. */
function fromItsOddOne(circle: Meeting[], reached: Meeting[]): Meeting[] {
  const company = new Map<Absence, number>();
  for (const { absence } of reached) company.set(absence, (company.get(absence) ?? 0) + 1);
  const sizeOf = ({ absence }: Meeting): number => company.get(absence) ?? 0;
  const useOf = ({ communicator }: Meeting): number => communicator.collectives[0];
  const [oddest] = circle.toSorted((a, b) => sizeOf(a) - sizeOf(b) || useOf(a) - useOf(b));
  const first = circle.indexOf(oddest as Meeting);
  return [...circle.slice(first), ...circle.slice(0, first)];
}

/** Null if no rank waits in a call. */
export function holdupByCalls(ranks: SeenRank[]): Holdup | null {
  const members = membersOf(ranks);
  const meetings = meetingsOf(ranks, members);
  const waiting = [...meetings.keys()].filter(waits);
  if (waiting.length === 0) return null;
  const { reached, ends } = follow(waiting, meetings);
  const common = (culprits: SeenRank[], isHopeless = false, theyWait = false) => {
    const apart = new Set(theyWait ? [] : culprits);
    const waiters = new Map<SeenRank, Meeting | null>();
    for (const meeting of reached) {
      if (!apart.has(meeting.rank) && !waiters.has(meeting.rank))
        waiters.set(meeting.rank, meeting);
    }
    return { culprits, waiters, isHopeless, isInferred: false };
  };
  const ranksIn = (some: Meeting[]): SeenRank[] =>
    [...new Set(some.map(({ rank }) => rank))].sort(byIndex);

  const mismatch = mismatchIn(reached, members);
  if (mismatch) {
    const there = reached.filter(({ communicator }) => communicator.id === mismatch.communicator);
    // A call that began with the differing one may be the one that waits, for a rank that is late.
    const isHopeless = there.some(({ absence }) => absence.absent.length === 0);
    return { cause: 'mismatch', sides: mismatch.sides, ...common(mismatch.odd, isHopeless, true) };
  }

  if (ends.length > 0) {
    const culprits = likeliestAmong(ends);
    const named = new Set(culprits);
    const lacking = new Set(
      [...new Set(reached.map(({ absence }) => absence))].filter(({ absent }) =>
        absent.some(({ rank }) => named.has(rank)),
      ),
    );
    const direct = reached.filter(({ absence, rank }) => lacking.has(absence) && !named.has(rank));
    const found = common(culprits, !!culprits[0]?.end);
    for (const meeting of direct) found.waiters.set(meeting.rank, meeting);
    return { cause: 'absent', direct: ranksIn(direct), ...found };
  }

  const unseen = reached.filter(({ absence }) => absence.hasUnseen);
  if (unseen.length > 0) {
    const culprits = likeliestAmong(mayBeAwaited(unseen as Some<Meeting>, ranks, meetings));
    const cause = culprits.length > 0 ? 'absent' : 'unseen';
    return { cause, direct: ranksIn(unseen), ...common(culprits) };
  }

  // A send that has met its receive may be held up by another call of its group.
  const isInTransfer = (meeting: Meeting): boolean =>
    meeting.absence.absent.length === 0 &&
    ((meeting.call?.peer ?? null) === null || meetings.get(meeting.rank)?.[0] === meeting);
  const transfer = reached.find(isInTransfer);
  if (transfer) {
    const { id } = transfer.communicator;
    const direct = reached.filter((one) => one.communicator.id === id && isInTransfer(one));
    const found = common([]);
    for (const meeting of direct) found.waiters.set(meeting.rank, meeting);
    return { cause: 'transfer', direct: ranksIn(direct), ...found };
  }

  const circle = fromItsOddOne(circleFrom(waiting[0] as SeenRank, meetings), reached);
  const culprits = circle.map(({ rank }) => rank);
  const isHopeless = culprits.every(({ standing }) => standing?.isBound && !standing.hasHelpers);
  return { cause: 'circle', circle, ...common(culprits, isHopeless, true) };
}

/** Members whose calls go on, and for a communicator that is still being made, ranks that lack it. */
function mayBeAwaited(unseen: Some<Meeting>, ranks: SeenRank[], meetings: Meetings): SeenRank[] {
  const ids = new Set(unseen.map(({ communicator }) => communicator.id));
  const isJoining = unseen.some(({ communicator: { joins } }) => joins[1] > joins[2]);
  return ranks.filter((rank) =>
    rank.communicators.some(({ id }) => ids.has(id))
      ? rank.callsSince === null
      : isJoining && (!meetings.has(rank) || !waits(rank)),
  );
}
