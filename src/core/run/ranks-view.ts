/** Makes a snapshot's `ranks`, for a command and for the row of a job alike. */
import { hasFailed } from '../ranks/first-failure.ts';
import type { Lateness } from '../ranks/lateness.ts';
import { placeOfCulprit, type RanksNow, type SeenRank } from '../ranks/model.ts';
import { MOST_LISTED_RANKS, type Ranks } from '../snapshot/ranks.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { capital } from '../words/format.ts';
import { groupsOf } from '../words/rank-groups.ts';
import { adviceOnHoldup, formatHoldup, formatLateness, spansOfRanks } from '../words/ranks.ts';

type RunOf = (rank: number) => Pick<Snapshot, 'id' | 'host' | 'state'>;

/** One rank, unless all are equally to blame. */
function culpritOf({ holdup, count }: RanksNow): SeenRank | undefined {
  const isEvenly = holdup?.culprits.length === count && holdup.cause !== 'circle';
  return isEvenly ? undefined : holdup?.culprits[0];
}

function stragglerOf(now: RanksNow, lateness: Lateness | null, runOf: RunOf): Ranks['straggler'] {
  const culprit = culpritOf(now);
  const rank = now.holdup ? culprit?.index : lateness?.rank;
  if (rank === undefined) return null;
  const { id, host, state } = runOf(rank);
  const isOwnEnd = !!culprit?.end && state !== 'lost';
  return { rank, id, host, state: isOwnEnd ? (hasFailed(culprit) ? 'failed' : 'done') : state };
}

export function ranksViewOf(
  now: RanksNow,
  waitedSeconds: number,
  lateness: Lateness | null,
  runOf: RunOf,
): Ranks {
  const { ranks, count, holdup } = now;
  const late = holdup ? null : lateness;
  return {
    count,
    reporting: ranks.length,
    awaited: 0,
    straggler: stragglerOf(now, lateness, runOf),
    holdup: holdup && {
      cause: holdup.cause,
      ranks: spansOfRanks(holdup.culprits),
      place: placeOfCulprit(holdup),
      summary: capital(formatHoldup(holdup, waitedSeconds)),
      advice: adviceOnHoldup(holdup, waitedSeconds),
    },
    late: late && {
      ...{ rank: late.rank, stepShare: late.stepShare, costShare: late.costShare },
      ...{ place: late.place, summary: capital(formatLateness(late)) },
    },
    groups: groupsOf(ranks, holdup),
    processes: (ranks.length > MOST_LISTED_RANKS ? [] : ranks).map(({ index, pid, device }) => ({
      ...{ rank: index, id: runOf(index).id, host: runOf(index).host, pid },
      ...{ device: device?.name ?? null, deviceUuid: device?.uuid ?? null },
    })),
  };
}
