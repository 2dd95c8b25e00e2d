/** Who waits for whom where no NCCL call tells: by what each rank does, and at which line. */
import { groupBy, type Some } from '../group-by.ts';
import { byIndex, isAtWork, keyOfPlace, sinceOf, type Holdup, type SeenRank } from './model.ts';

/** Ranks that meet at each step stop within this of each other. */
const TOGETHER_SECONDS = 15;
/** A wait for other ranks can look like any of these. A spin looks like computing, but stays put. */
const MAY_BE_FOR_RANKS = ['ranks', 'gpu', 'polling', 'lock', 'connection', 'something'];

const whereIs = ({ standing, kernel, end }: SeenRank): string =>
  end ? 'ended' : `${keyOfPlace(standing?.place)} ${kernel?.name ?? ''}`;

/** A healthy job's ranks wait for each other all the time, for a moment. */
export const isKnownToWait = ({ end, kernel, standing }: SeenRank): boolean =>
  !end && !kernel && standing?.doing === 'ranks' && (standing.isParked || standing.since === null);

function mayWait({ standing, kernel, end }: SeenRank): boolean {
  if (end) return false;
  if (kernel) return kernel.isOverdue;
  const { doing = null, isParked = false, isInWorker = false } = standing ?? {};
  const spins = (doing === 'computing' || doing === null) && isParked && !!standing?.isUsual;
  return !isInWorker && (spins || MAY_BE_FOR_RANKS.includes(doing ?? ''));
}

const smallestFirst = (ranks: SeenRank[]): Some<SeenRank>[] =>
  groupBy(ranks.toSorted(byIndex), whereIs).sort((a, b) => a.length - b.length);

/** Of the ranks that are waited for, those that are least likely to be only waiting themselves. */
export function likeliestAmong(ranks: SeenRank[]): SeenRank[] {
  const tiers = [
    ranks.filter(({ end }) => end),
    ranks.filter(({ standing, kernel }) =>
      kernel ? !kernel.isOverdue : standing?.doing !== 'ranks',
    ),
    ranks.filter((rank) => !isKnownToWait(rank)),
    ranks,
  ];
  // One that is at work may yet come.
  return smallestFirst(tiers.find(({ length }) => length > 0) ?? [])
    .flat()
    .sort((a, b) => Number(isAtWork(a)) - Number(isAtWork(b)));
}

/** Ranks that need each other stop at one moment. Others may just be at different points. */
function stoppedTogether(ranks: SeenRank[]): boolean {
  let [first, last] = [Infinity, -Infinity];
  for (const rank of ranks) {
    const since = rank.end?.t ?? rank.stillSince;
    if (since === null) return false;
    [first, last] = [Math.min(first, since), Math.max(last, since)];
  }
  return last - first <= TOGETHER_SECONDS;
}

/** Ranks that are taken to wait, though nothing says so. */
function inferredWaiters(ranks: SeenRank[], hasKnown: boolean): SeenRank[] {
  const suspects = ranks.filter((rank) => mayWait(rank) && !isKnownToWait(rank));
  // A kernel that is far past its usual time waits, for a peer whose GPU has nothing to do.
  const spinning = suspects.filter(({ kernel }) => kernel);
  const hasIdleGpu = ranks.some((rank) => !rank.kernel && !isKnownToWait(rank));
  if (spinning.length > 0 && hasIdleGpu) return spinning;
  if (!hasKnown && !stoppedTogether(ranks)) return [];
  const crowd = smallestFirst(suspects).at(-1) ?? [];
  const isAtALine = !!crowd[0]?.standing?.place || !!crowd[0]?.kernel;
  if (isAtALine && crowd.length > 1 && 2 * crowd.length > ranks.length) return crowd;
  // With no majority, they must be in their usual loop, and the others plainly elsewhere.
  const isInLoop = ({ standing }: SeenRank): boolean => !!standing?.isUsual;
  const isElsewhere = (rank: SeenRank): boolean => !rank.end && rank.standing?.isUsual === false;
  const others = new Set(ranks);
  for (const rank of crowd) others.delete(rank);
  return !hasKnown && crowd.every(isInLoop) && [...others].every(isElsewhere) ? crowd : [];
}

/** Null if nothing shows a wait for other ranks. `count` is that of the whole job. */
export function holdupByPlaces(ranks: SeenRank[], count: number): Holdup | null {
  const known = ranks.filter(isKnownToWait);
  const direct = [...known, ...inferredWaiters(ranks, known.length > 0)].sort(byIndex);
  const waiters = new Map(direct.map((rank) => [rank, null]));
  if (!direct.some((rank) => sinceOf(rank) !== null)) return null;
  const common = { waiters, isInferred: known.length === 0, isHopeless: false };
  const others = ranks.filter((rank) => !waiters.has(rank));
  // One that has finished may never have been part of this wait.
  const living = others.filter(({ end }) => !end);
  const culprits = likeliestAmong(living.length > 0 ? living : others);
  if (culprits.length > 0) return { cause: 'absent', direct, culprits, ...common };
  if (known.length === 0) return null;
  if (ranks.length < count) return { cause: 'unseen', direct, culprits: [], ...common };
  const groups = smallestFirst(direct);
  if (groups.length === 1) return { cause: 'transfer', direct, culprits: [], ...common };
  const most = groups.at(-1)?.length ?? 0;
  const odd = groups.filter(({ length }) => length < most).flat();
  return { cause: 'apart', groups, culprits: odd, ...common };
}

export const isBusyElsewhere = (rank: SeenRank): boolean => isAtWork(rank) && !mayWait(rank);
