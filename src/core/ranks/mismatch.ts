/** Finds a call on which ranks differ, in something that NCCL needs to be the same. */
import { groupBy, type Some } from '../group-by.ts';
import type { Call } from '../log/ranks-schema.ts';
import { countsOf, seriesOf, type Member, type Members } from './meetings.ts';
import { byIndex, type Meeting, type SeenRank, type Side } from './model.ts';

interface Made extends Member {
  call: Call;
}

const bitsOf = ({ type }: Call): number | null => Number(/\d+/.exec(type ?? '')?.[0]) || null;

/**
 * Only what makes a call hang. NCCL moves bytes, so other types of the same size pass, and so does
 * another reduction, with a wrong result. Buffers, streams and grouping may all differ.
 */
function shapeOf(call: Call, knowsBits: boolean): string {
  const size = knowsBits ? call.count * (bitsOf(call) ?? 0) : '';
  return call.peer === null ? `${call.kind} ${call.root} ${size}` : String(size);
}

/** Whether that rank's earlier calls had this shape too. */
const isFamiliar = ({ communicator, call }: Made): boolean =>
  communicator.calls.some(
    (one) => one.number < call.number && shapeOf(one, true) === shapeOf(call, true),
  );

/** The odd side first: the smallest, and of equals the one whose call is new. */
function sidesAmong(made: Made[]): { sides: Side[]; odd: SeenRank[] } | null {
  const knowsBits = made.every(({ call }) => bitsOf(call));
  const weightOf = (side: Some<Made>): number => 2 * side.length + Number(isFamiliar(side[0]));
  const groups = groupBy(made, ({ call }) => shapeOf(call, knowsBits)).sort(
    (a, b) => weightOf(a) - weightOf(b),
  );
  const usual = groups.at(-1);
  if (!usual || groups.length < 2) return null;
  const ranksOf = (group: Made[]): SeenRank[] =>
    [...new Set(group.map(({ rank }) => rank))].sort(byIndex);
  const odd = groups.filter((group) => weightOf(group) < weightOf(usual));
  return {
    sides: groups.map((group) => ({
      ranks: ranksOf(group) as Some<SeenRank>,
      call: group[0].call,
      place: group.find(({ call }) => call.place)?.call.place ?? null,
    })),
    odd: (odd.length > 0 ? odd : groups).flatMap(ranksOf),
  };
}

function amongCollectives(members: Member[]): ReturnType<typeof sidesAmong> {
  const known = members.filter(({ rank }) => rank.callsSince !== null);
  const completed = known.reduce(
    (least, { communicator }) => Math.min(least, communicator.collectives[2]),
    Infinity,
  );
  // A call that every rank has completed holds nobody up.
  const made = known.flatMap((member) =>
    member.communicator.calls
      .filter((call) => seriesOf(call) === 'collectives' && call.number > completed)
      .map((call): Made => ({ ...member, call })),
  );
  const byNumber = groupBy(made, ({ call }) => call.number).sort(
    ([a], [b]) => a.call.number - b.call.number,
  );
  for (const same of byNumber) {
    const isReached = same.some(
      ({ communicator, call }) => communicator.collectives[1] >= call.number,
    );
    const found = isReached ? sidesAmong(same) : null;
    if (found) return found;
  }
  return null;
}

function withPeers(own: Member, members: Map<number, Member>): ReturnType<typeof sidesAmong> {
  for (const call of own.communicator.calls) {
    const [, begun = 0, completed = 0] = countsOf(own.communicator, call) ?? [];
    const peer = members.get(call.peer ?? -1);
    if (!peer || call.number <= completed || call.number > begun) continue;
    const answer = peer.communicator.calls.find(
      (one) =>
        one.peer === own.communicator.rank && one.kind !== call.kind && one.number === call.number,
    );
    const found =
      answer &&
      sidesAmong([
        { ...own, call },
        { ...peer, call: answer },
      ]);
    if (found) return found;
  }
  return null;
}

export interface Mismatch {
  sides: Side[];
  odd: SeenRank[];
  communicator: string;
}

export function mismatchIn(meetings: Meeting[], members: Members): Mismatch | null {
  for (const same of groupBy(meetings, ({ communicator }) => communicator.id)) {
    const { id } = same[0].communicator;
    const all = members.get(id) ?? new Map<number, Member>();
    const found = same.reduce(
      (earlier, meeting) => earlier ?? withPeers(meeting, all),
      amongCollectives([...all.values()]),
    );
    if (found) return { ...found, communicator: id };
  }
  return null;
}
