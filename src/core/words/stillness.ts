/** Why a run is still, in the window and the terminal alike. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import {
  OWN_COUNT_UNIT,
  type Cause,
  type Evidence,
  type Standstill,
} from '../verdict/standstill.ts';
import { formatKernelTime } from './activity.ts';
import { formatStuckBlocks } from './blocks.ts';
import { formatDuration } from './format.ts';
import { formatRank } from './jobs.ts';
import { labelOf } from './kernel-names.ts';

const PLAINLY: Record<Cause, string> = {
  kernel: 'a kernel is still running',
  host: 'it is waiting on the host',
  peers: 'it is waiting for other ranks',
  silent: 'the program is alive but silent',
  paused: 'the program has paused',
  suspended: 'the program is suspended',
};

/** A clause, to follow "no progress for 0:12". */
export function causeInWords(
  { cause, launch, run }: Standstill,
  { hold, activity, start }: Evidence,
): string | null {
  if (run) return `its run “${run.name}” is stalled${cause ? `: ${PLAINLY[cause]}` : ''}`;
  if (cause === 'paused') return `paused for ${hold?.name}`;
  if (launch) {
    const name = launch.isCopy ? 'a copy' : labelOf(launch);
    if (cause === 'peers') return `${name} is waiting for other ranks`;
    const usual =
      launch.times && launch.usualSeconds
        ? formatKernelTime({ seconds: launch.usualSeconds, estimated: false })
        : null;
    return `${name} is still running${usual ? `, and usually takes ${usual}` : ''}`;
  }
  if (cause !== 'host' || !activity) return cause && PLAINLY[cause];
  if (activity.waitsIn) return `no kernel is running, and the host waits in ${activity.waitsIn}`;
  const host = activity.host === 'idle' ? 'the host does no work' : 'the host is busy';
  return activity.launched > 0 && start.unit !== OWN_COUNT_UNIT
    ? `the GPU is idle, and ${host}`
    : host;
}

/** Empty for a run that moves as usual. */
export function formatStillness({ stall, quiet, stuckBlocks, ranks }: Snapshot): string {
  const still = stall ?? quiet;
  if (!still) return '';
  if (still.cause === 'paused') return `${still.summary} (${formatDuration(still.seconds)})`;
  if (still.cause === 'suspended') return PLAINLY.suspended;
  const why = stuckBlocks ? formatStuckBlocks(stuckBlocks) : still.summary;
  const who =
    stall && ranks?.straggler?.state === 'stalled' ? `${formatRank(ranks.straggler)}: ` : '';
  return `${who}no progress for ${formatDuration(still.seconds)}${why ? `; ${why}` : ''}`;
}

const ADVICE: Partial<Record<Cause, string>> = {
  kernel:
    'Look for a barrier that some threads never reach, or a loop that waits for a value which never comes.',
  host: 'Look for a data loader, a lock or a read that never returns. If this is a normal pause, declare it, or set your own limit with WARPWATCH_STALL_AFTER.',
  peers:
    'Another rank has probably failed or is stuck. Look at the ranks that are not in this collective.',
  silent: 'A call may be holding Python’s interpreter lock, or the disk with its log may hang.',
};

export function adviceOnStall({ stall }: Snapshot): string {
  const limit = stall?.limitSeconds
    ? `That is past your limit of ${formatDuration(stall.limitSeconds)}. `
    : '';
  return (
    limit +
    ((stall?.cause && ADVICE[stall.cause]) ??
      'The program is alive, and has been still for much longer than is usual for it.')
  );
}
