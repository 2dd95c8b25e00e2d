/** What there is to say of a run beyond its figures. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import { formatJobId, formatOverrun, formatRanks } from './jobs.ts';

/** Worst first. */
export function remarksOn({ job, ranks, rank }: Snapshot): string[] {
  return [
    job?.reason && `Slurm: ${job.reason}`,
    job?.overrunSeconds && formatOverrun(job),
    ranks && formatRanks(ranks),
    rank && `rank ${rank.index} of ${rank.count}`,
    job && `job ${formatJobId(job)}`,
  ].flatMap((remark) => remark || []);
}
