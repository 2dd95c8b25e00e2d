/** Which rank failed first. The others then fail too, or are stopped by their launcher. */
import type { SeenRank } from './model.ts';

/** A process that is killed leaves no time of its own, so its end is known only this well. */
const SAME_END_SECONDS = 1.5;

const LOST_A_PEER =
  /Connection (closed|reset) by peer|remote process exited|ncclRemoteError|Broken pipe|DistNetworkError/;
const TIMED_OUT = /[Tt]imed out waiting|Watchdog caught|DistStoreError/;
const WAS_STOPPED = /SIGTERM|SignalException|NCCL communicator was aborted/;

export const isTimeOut = (exception: string | null): boolean => TIMED_OUT.test(exception ?? '');

/** Whether this is what a rank says when another has gone, or has not come. */
export const followsAnother = (exception: string | null): boolean =>
  [LOST_A_PEER, TIMED_OUT, WAS_STOPPED].some((words) => words.test(exception ?? ''));

/** The one rank that has ended without losing a peer, where all the others have lost one. */
function leaverAmong(ranks: SeenRank[]): SeenRank | null {
  const rest = ranks.filter(({ end }) => !LOST_A_PEER.test(end?.exception ?? ''));
  return ranks.length > 1 && rest.length === 1 && rest[0]?.end && !rest[0].end.exception
    ? rest[0]
    : null;
}

export const hasFailed = ({ end }: Pick<SeenRank, 'end'>): boolean =>
  !!end && (!!end.exception || !!end.exitCode || end.wasKilled);

/** Null if none has failed, or if nothing tells which of several was first. */
export function firstFailureOf(ranks: SeenRank[]): SeenRank | null {
  const leaver = leaverAmong(ranks);
  if (leaver) return leaver;
  const timeOf = ({ end }: SeenRank): number => end?.t ?? Infinity;
  const failed = ranks.filter(hasFailed).sort((a, b) => timeOf(a) - timeOf(b));
  const own = failed.filter(({ end }) => !followsAnother(end?.exception ?? null));
  const suspects = own.length > 0 ? own : failed;
  const earliest = suspects.filter(
    (rank) => timeOf(rank) - timeOf(suspects[0] ?? rank) < SAME_END_SECONDS,
  );
  const told = own.length > 0 ? earliest.find(({ end }) => !end?.wasKilled) : null;
  return told ?? (earliest.length === 1 ? (earliest[0] ?? null) : null);
}
