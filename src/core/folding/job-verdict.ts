/** The verdict on a job whose ranks are in several logs. A rank that waits has that of the one it waits for. */
import { isBusyElsewhere } from '../ranks/by-places.ts';
import { holdupOf, isBeyondDoubt, waitedSeconds } from '../ranks/holdup.ts';
import { latenessOf } from '../ranks/lateness.ts';
import type { Holdup, SeenRank } from '../ranks/model.ts';
import { ranksViewOf } from '../run/ranks-view.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import type { Snapshot, Stillness } from '../snapshot/snapshot.ts';
import { isLostCause } from '../verdict/ranks.ts';
import { isLive } from '../verdict/state.ts';
import { formatHoldup } from '../words/ranks.ts';
import type { Member } from './launches.ts';

export interface JobVerdict {
  ranks: Ranks;
  /** The members' runs, in order, each with what the job's verdict makes of it. */
  runs: Snapshot[];
  /** The run of the rank that holds the job up. */
  culprit: Snapshot | null;
}

const isPastLimit = ({ limitSeconds, seconds }: Stillness): boolean =>
  limitSeconds !== null && seconds >= limitSeconds;

const isIdle = ({ standing, kernel }: SeenRank): boolean =>
  !!standing && !standing.anyWorks && !standing.hasHelpers && !kernel;

/** Whether the ranks that are waited for have a good reason. A guess that others wait needs more. */
function isExcused(holdup: Holdup, runOf: (rank: number) => Snapshot): boolean {
  return (
    holdup.cause === 'absent' &&
    holdup.culprits.some(
      (rank) =>
        !rank.end &&
        runOf(rank.index).state === 'running' &&
        (!holdup.isInferred || isBusyElsewhere(rank)),
    )
  );
}

export function judgeJob(members: Member[]): JobVerdict {
  const listed = members.find(({ seen }) => seen.isListed);
  const count = (listed ?? members[0])?.seen.count ?? 0;
  // A machine whose launcher has yet to start its ranks has only a number of its own.
  const counted = members.filter(({ seen }) => seen.count === count);
  const memberOf = new Map(
    counted.flatMap((one) => one.seen.ranks.map(({ index }) => [index, one])),
  );
  const ranks = counted.flatMap(({ seen }) => seen.ranks);
  const runOf = (rank: number): Snapshot => (memberOf.get(rank) ?? (members[0] as Member)).run;
  const isOver = members.every(({ run }) => run.state === 'done');
  const holdup = isOver ? null : holdupOf(ranks, count);
  // Machines' clocks differ, so a wait is timed in a log that waits.
  const waiting = new Set(
    [...(holdup?.waiters.keys() ?? [])].map(({ index }) => memberOf.get(index)),
  );
  const now = [...waiting].reduce((latest, one) => Math.max(latest, one?.seen.now ?? 0), 0);
  const waited = holdup ? waitedSeconds(holdup, now) : 0;
  const lateness = holdup ? null : latenessOf(counted.flatMap(({ seen }) => seen.arrivals));

  let runs = members.map(({ run }) => run);
  if (holdup) {
    const summary = formatHoldup(holdup, waited);
    const stillSeconds = runs
      .filter(({ state }) => isLive(state))
      .reduce((least, run) => Math.min(least, (run.stall ?? run.quiet)?.seconds ?? 0), Infinity);
    const isLost = isLostCause(holdup, Math.min(waited, stillSeconds));
    const certain = isLost && isBeyondDoubt({ ranks, count, holdup }, now);
    const excused = isExcused(holdup, runOf);
    // One log cannot tell that its wait for others is only a wait. The whole job can.
    const onlyWaited = (own: SeenRank[]): number | null =>
      !holdup.isInferred && ranks.length === count && own.every(isIdle)
        ? Math.min(waited, stillSeconds)
        : null;
    runs = members.map((member): Snapshot => {
      const { run, seen } = member;
      const still = run.stall ?? run.quiet;
      if (!still || (run.state !== 'running' && run.state !== 'stalled')) return run;
      const told = { ...still, summary, cause: 'peers' as const };
      if (isLost) {
        const stall = { ...told, isExplained: false, certain: certain || still.certain };
        return { ...run, state: 'stalled', stall, quiet: null };
      }
      if (!seen.ranks.every((rank) => holdup.waiters.has(rank))) return run;
      if (run.stall && (!excused || isPastLimit(still) || still.certain))
        return {
          ...run,
          stall: { ...told, waitingSeconds: told.waitingSeconds ?? onlyWaited(seen.ranks) },
        };
      const quiet = { ...told, isExplained: excused, waitingSeconds: null };
      return { ...run, state: 'running', stall: null, quiet };
    });
  }
  const shown = new Map(runs.map((run) => [run.id, run]));
  const shownOf = (rank: number): Snapshot => shown.get(runOf(rank).id) ?? runOf(rank);
  const view = ranksViewOf({ ranks, count, holdup }, waited, lateness, shownOf);
  const culprit = holdup && view.straggler && shownOf(view.straggler.rank);
  return { ranks: view, runs, culprit };
}
