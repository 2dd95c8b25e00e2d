/** A scheduler's job and its ranks, in words. */
import type { Job } from '../jobs/job.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import { asClause, formatCount, formatDuration, formatEta } from './format.ts';

/** As squeue shows it: 812, or 800_12 for a task of an array. */
export const formatJobId = ({ id, arrayId, arrayTask }: Job): string =>
  arrayId !== null && arrayTask !== null ? `${arrayId}_${arrayTask}` : id;

export function formatOverrun({ overrunSeconds, secondsLeft }: Job): string {
  return `due ${formatEta(overrunSeconds)} after its time limit, which is in ${formatDuration(secondsLeft)}`;
}

export const formatRank = ({ rank, host }: NonNullable<Ranks['straggler']>): string =>
  `rank ${rank}${host ? ` on ${host}` : ''}`;

export function formatRanks(all: Ranks): string {
  const { count, reporting, awaited, straggler, holdup, late, processes } = all;
  const ranks =
    reporting < count
      ? `${formatCount(reporting)} of ${formatCount(count)} ranks`
      : `${formatCount(count)} ranks`;
  if (late && straggler?.rank === late.rank) return `${ranks}; ${asClause(late.summary)}`;
  if (straggler && holdup && holdup.cause !== 'died') {
    const isOnOneHost = new Set(processes.map(({ host }) => host)).size === 1;
    return isOnOneHost || !straggler.host
      ? ranks
      : `${ranks}; rank ${straggler.rank} is on ${straggler.host}`;
  }
  if (!straggler) return awaited > 0 ? `${ranks}; ${awaited} may still report` : ranks;
  const how =
    { running: 'is slowest', failed: 'has failed' }[straggler.state as string] ??
    `is ${straggler.state}`;
  return `${ranks}; ${formatRank(straggler)} ${how}`;
}
