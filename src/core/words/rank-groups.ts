/** A job's ranks in a few groups: who holds the others up, who waits and for whom, and who works. */
import { groupBy } from '../group-by.ts';
import { followsAnother, hasFailed } from '../ranks/first-failure.ts';
import type { Absence, Holdup, SeenRank, Side } from '../ranks/model.ts';
import type { RankGroup } from '../snapshot/ranks.ts';
import {
  formatCall,
  formatRankEnd,
  formatSideCall,
  formatSpans,
  formatStanding,
  spansOfRanks,
  type Span,
} from './ranks.ts';
import { formatPlace } from './waits.ts';

const MOST_GROUPS_A_ROLE = 6;
const ROLES: RankGroup['role'][] = ['holds', 'failed', 'waits', 'works', 'ended'];

const endedInTurn = (rank: SeenRank, holdup: Holdup | null): boolean =>
  !!holdup?.culprits[0] &&
  holdup.culprits[0].index !== rank.index &&
  followsAnother(rank.end?.exception ?? null);

function textOf(rank: SeenRank, holdup: Holdup | null, sides: Map<SeenRank, Side>): string {
  if (endedInTurn(rank, holdup)) return 'ended because of that';
  if (rank.end) return formatRankEnd(rank).replace(/^has /, '');
  const meeting = holdup?.waiters.get(rank);
  const side = sides.get(rank);
  if (side) return formatSideCall(side);
  if (!meeting)
    return formatStanding(rank) || (rank.stillSince === null ? 'running' : 'standing still');
  const place = meeting.call?.place ?? rank.standing?.place;
  return `in ${formatCall(meeting.call)}${place ? ` at ${formatPlace(place)}` : ''}`;
}

export function groupsOf(ranks: SeenRank[], holdup: Holdup | null): RankGroup[] {
  // After a time-out, the holdup has copies of the ranks as they were.
  const culprits = new Map(holdup?.culprits.map((rank) => [rank.index, rank]));
  const culpritSpans = spansOfRanks(holdup?.culprits ?? []);
  const roleOf = (rank: SeenRank): RankGroup['role'] => {
    if (culprits.has(rank.index) && !(holdup?.cause === 'died' && hasFailed(rank))) return 'holds';
    if (rank.end) return hasFailed(rank) && !endedInTurn(rank, holdup) ? 'failed' : 'ended';
    return holdup?.waiters.has(rank) ? 'waits' : 'works';
  };
  const spans = new Map<Absence, Span[]>();
  const awaitedBy = (rank: SeenRank): Span[] => {
    if (!holdup?.waiters.has(rank)) return [];
    const absence = holdup.waiters.get(rank)?.absence;
    if (!absence?.absent.length) return culprits.has(rank.index) ? [] : culpritSpans;
    const found = spans.get(absence) ?? spansOfRanks(absence.absent.map((one) => one.rank));
    spans.set(absence, found);
    return found;
  };
  const keys = new Map<Span[], string>();
  const keyOf = (waitsFor: Span[]): string =>
    waitsFor.length === 0
      ? ''
      : (keys.get(waitsFor) ?? keys.set(waitsFor, waitsFor.join(' ')).get(waitsFor) ?? '');
  const sides = new Map(
    (holdup?.cause === 'mismatch' ? holdup.sides : []).flatMap((side) =>
      side.ranks.map((rank) => [rank, side] as const),
    ),
  );
  const described = ranks.map((rank) => ({
    ...{ rank, role: roleOf(rank) },
    ...{ text: textOf(culprits.get(rank.index) ?? rank, holdup, sides), waitsFor: awaitedBy(rank) },
  }));
  return ROLES.flatMap((role) => {
    const members = described.filter((one) => one.role === role);
    const apart = groupBy(members, ({ text, waitsFor }) => `${text} ${keyOf(waitsFor)}`);
    // Of many that wait in turn, their place matters more than whom each needs.
    const needsCulprit = ({ waitsFor }: (typeof members)[number]): boolean =>
      culprits.has(waitsFor[0]?.[0] ?? -1);
    const alike = (
      apart.length > MOST_GROUPS_A_ROLE
        ? groupBy(members, (one) => `${one.text} ${needsCulprit(one)}`)
        : apart
    ).sort(([a], [b]) => Number(needsCulprit(b)) - Number(needsCulprit(a)));
    const rest =
      alike.length > MOST_GROUPS_A_ROLE ? alike.splice(MOST_GROUPS_A_ROLE - 1).flat() : [];
    const group = (same: typeof members, text: string): RankGroup => ({
      ...{ role, text, waitsFor: joined(same.map(({ waitsFor }) => waitsFor)) },
      ranks: spansOfRanks(same.map(({ rank }) => rank)),
    });
    return [
      ...alike.map((same) => group(same, same[0].text)),
      ...(rest.length > 0 ? [group(rest, 'at other places')] : []),
    ];
  });
}

function joined(lists: Span[][]): Span[] {
  const all: Span[] = [];
  for (const [first, last] of [...new Set(lists)].flat().sort(([a], [b]) => a - b)) {
    const before = all.at(-1);
    if (before && first <= before[1] + 1) before[1] = Math.max(before[1], last);
    else all.push([first, last]);
  }
  return all;
}

/** "in all-reduce 35 at train.py:40; needs rank 1". */
export const formatGroup = ({ text, waitsFor }: RankGroup): string =>
  waitsFor.length > 0 ? `${text}; needs ${formatSpans(waitsFor)}` : text;
