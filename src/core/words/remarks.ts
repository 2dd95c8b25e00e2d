/** What there is to say of a run beyond its figures. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import { isLive } from '../verdict/state.ts';
import { formatStuckBlocks } from './blocks.ts';
import { asClause, capital, formatCause, formatPart, formatStage } from './format.ts';
import { formatJobId, formatOverrun, formatRanks } from './jobs.ts';
import { formatOutOfMemory } from './memory.ts';
import { formatSpans, spansOf, type Span } from './ranks.ts';
import { formatStillnessInBrief } from './stillness.ts';
import { formatTrend } from './values.ts';
import { formatPlace } from './waits.ts';

/** Worst first. */
export function remarksOn(run: Snapshot): string[] {
  const { job, ranks, rank, state, stall, quiet } = run;
  // A run that stands still says so in its own words, and one that has ended in its error.
  const isUntold = isLive(state) && (stall ?? quiet)?.cause !== 'peers';
  return [
    job?.reason && `Slurm: ${job.reason}`,
    formatOutOfMemory(run.memory),
    job?.overrunSeconds && formatOverrun(job),
    ranks && formatRanks(ranks),
    isUntold && ranks?.holdup && asClause(ranks.holdup.summary),
    rank && !ranks && `rank ${rank.index} of ${rank.count}`,
    job && `job ${formatJobId(job)}`,
  ].flatMap((remark) => remark || []);
}

/** The line under a run's name in the window's list. */
export function asideOf(run: Snapshot): string {
  const { error, stuckBlocks, state, phase, job, ranks, brokenValues, convergence } = run;
  const straggler = ranks?.straggler;
  const hasLostARank = !!straggler && !isLive(straggler.state);
  if (stuckBlocks && !ranks) return formatStuckBlocks(stuckBlocks, 3);
  if ((run.stall || run.quiet) && !hasLostARank) return formatStillnessInBrief(run);
  const where = [formatPart(run.progress), formatStage(run)].filter(Boolean).join(', ');
  const own = isLive(state)
    ? (brokenValues[0] ?? formatTrend(convergence) ?? phase ?? where)
    : error && formatCause(error);
  const isUrgent =
    job?.overrunSeconds || job?.reason || hasLostARank || formatOutOfMemory(run.memory);
  const place = state === 'cancelled' && !run.lastSeen?.stallSeconds ? null : run.lastSeen?.place;
  const lastSeen = place && `last seen at ${formatPlace(place)}`;
  return (isUrgent ? [...remarksOn(run), own, lastSeen] : [own, lastSeen, ...remarksOn(run)])
    .filter(Boolean)
    .join(' · ');
}

/** The numbers of the ranks in a run. A command may hold a whole machine's. */
export const rankNumbersOf = ({ rank, ranks }: Snapshot): Span[] =>
  ranks?.processes.length
    ? spansOf(ranks.processes.map((one) => one.rank))
    : spansOf(rank ? [rank.index] : []);

/** Under its job's row, a rank goes by its number. */
export function nameInside(run: Snapshot): string {
  const { name, rank, host, foldedInto } = run;
  if (!rank || !foldedInto) return name;
  return capital(formatSpans(rankNumbersOf(run))) + (host ? ` on ${host}` : '');
}
