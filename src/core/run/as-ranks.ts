/** A run as one part of a job: its ranks, with their times on the wall clock. */
import type { RankArrivals, Standing } from '../log/ranks-schema.ts';
import type { SeenRank } from '../ranks/model.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { isLive } from '../verdict/state.ts';
import { raisedAt } from '../waits/libraries.ts';
import type { RankHistory } from './rank-history.ts';

export interface RanksOfRun {
  ranks: SeenRank[];
  /** Of the whole job. */
  count: number;
  /** Its log lists its ranks. Otherwise the run stands for one, which may be a whole machine's. */
  isListed: boolean;
  arrivals: RankArrivals[];
  /** The log's latest time, in seconds. */
  now: number;
}

function endOf({ state, error, traceback }: Snapshot, t: number): SeenRank['end'] {
  if (isLive(state)) return null;
  const failure = state === 'failed' ? error : null;
  const exitCode = Number(/^Exit code (\d+)$/.exec(failure?.name ?? '')?.[1]) || null;
  const words = exitCode ? [failure?.message] : [failure?.name, failure?.message];
  return {
    ...{ t, exitCode: state === 'done' ? 0 : exitCode, place: raisedAt(traceback) },
    ...{ exception: words.filter(Boolean).join(': ') || null, isAlive: false },
    wasKilled: state === 'lost',
  };
}

function shifted(rank: SeenRank, by: number): SeenRank {
  const { callsSince, stillSince, standing, kernel, end } = rank;
  const later = (t: number | null): number | null => (t === null ? null : t + by);
  return {
    ...rank,
    ...{ callsSince: later(callsSince), stillSince: later(stillSince) },
    standing: standing && { ...standing, since: later(standing.since) },
    kernel: kernel && { ...kernel, since: kernel.since + by },
    end: end && { ...end, t: end.t + by },
  };
}

/** `standing` is that of the whole run, by its latest `parts` line. */
export function asRanks(
  run: Snapshot,
  history: RankHistory | null,
  standing: Standing | null,
): RanksOfRun {
  const [began, t] = [(Date.parse(run.startedAt ?? '') || 0) / 1000, run.elapsedSeconds ?? 0];
  const still = run.stall ?? run.quiet;
  const stillSeconds = still && Math.max(still.seconds, run.activity ? 0 : (run.stillSeconds ?? 0));
  const stillSince = stillSeconds === null ? null : t - stillSeconds;
  const listed = history?.now(stillSince === null ? null : Math.round(stillSince));
  const isInKernel = still?.cause === 'kernel';
  const own: SeenRank = {
    ...{ index: run.rank?.index ?? 0, pid: run.pid, stillSince },
    ...{ callsSince: null, communicators: [], end: null, standing: still?.doing ? standing : null },
    device: run.device ? { name: run.device, uuid: run.deviceUuid } : null,
    kernel: isInKernel
      ? { name: still.kernels[0] ?? '', since: stillSince ?? t, isOverdue: !!run.stall }
      : null,
  };
  const end = endOf(run, t);
  const all = listed?.ranks ?? [own];
  // How a command ended says most of its only rank, and little of one among several.
  const endFor = (rank: SeenRank): SeenRank['end'] =>
    all.length === 1 ? (rank.end?.exception ? rank.end : (end ?? rank.end)) : (rank.end ?? end);
  return {
    ranks: all.map((rank) => shifted({ ...rank, end: endFor(rank) }, began)),
    count: listed?.count ?? run.rank?.count ?? 1,
    isListed: !!listed,
    arrivals: history?.arrivals?.ranks ?? [],
    now: began + t,
  };
}

/** For a run whose log was removed while it was live. */
export function withAllLost(seen: RanksOfRun): RanksOfRun {
  const end = { t: seen.now, exitCode: null, exception: null, place: null, isAlive: false };
  const lost = (rank: SeenRank): SeenRank => ({
    ...rank,
    end: rank.end ?? { ...end, wasKilled: true },
  });
  return { ...seen, ranks: seen.ranks.map(lost) };
}
