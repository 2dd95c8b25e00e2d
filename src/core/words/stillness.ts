/** Why a run is still, in the window and the terminal alike. */
import { OWN_COUNT_UNIT } from '../log/activity-schema.ts';
import type { PythonFrame } from '../log/parts-schema.ts';
import type { Holdup } from '../ranks/model.ts';
import type { Snapshot, Stillness } from '../snapshot/snapshot.ts';
import type { Evidence } from '../verdict/evidence.ts';
import type { Cause, Standstill } from '../verdict/standstill.ts';
import { placeOf, type Waits } from '../waits/model.ts';
import { formatKernelTime } from './activity.ts';
import { formatStuckBlocks } from './blocks.ts';
import { asClause, formatDuration } from './format.ts';
import { formatRank } from './jobs.ts';
import { labelOf } from './kernel-names.ts';
import { formatPlace, formatWaits, nameOfDoing } from './waits.ts';

const PLAINLY: Record<Cause, string> = {
  kernel: 'a kernel is still running',
  host: 'no kernel is running',
  peers: 'it is waiting for other ranks',
  silent: 'the program is alive but silent',
  paused: 'the program has paused',
  suspended: 'the program is suspended',
};

function kernelInWords({ cause, kernels }: Standstill): string {
  const launch = kernels?.launch;
  const name = !launch ? 'a kernel' : launch.isCopy ? 'a copy' : labelOf(launch);
  const finding = kernels?.gpu?.kernel?.finding;
  if (launch?.waitsForStream) return `${name} is waiting for another stream`;
  if (cause === 'peers') return `${name} is waiting for other ranks`;
  if (finding) return `a look inside found ${name} ${finding === 'waits' ? 'waiting' : 'working'}`;
  const usual =
    launch?.times && launch.usualSeconds
      ? formatKernelTime({ seconds: launch.usualSeconds, estimated: false })
      : null;
  return `${name} is still running${usual ? `, and usually takes ${usual}` : ''}`;
}

/** Where its threads tell nothing. */
function hostInBrief({ cause, host }: Standstill, evidence: Evidence): string | null {
  const { activity, start, flight } = evidence;
  const isBusy = host?.waits.state === 'working';
  if (cause === 'silent' && isBusy) return 'the program is computing in one long call';
  if (cause !== 'host') return cause && PLAINLY[cause];
  if (!activity) return flight || start.backend === 'cuda' ? PLAINLY.host : null;
  if (activity.waitsIn) return `no kernel is running, and the host waits in ${activity.waitsIn}`;
  if (host?.waits.state === 'unknown') return null;
  const words = isBusy ? 'the host is busy' : 'the host does no work';
  return activity.launched > 0 && start.unit !== OWN_COUNT_UNIT
    ? `the GPU is idle, and ${words}`
    : words;
}

/** While a call holds Python's lock, the frames are from before that call. */
export const hasOldFrames = ({ end, diedOf }: Waits): boolean =>
  end.process.framesFrom !== null && diedOf === null;

export function threadsInWords(
  waits: Waits,
  tense: 'is' | 'was',
  raisedAt: PythonFrame | null = null,
): string {
  if (!hasOldFrames(waits)) return formatWaits(waits, tense, raisedAt);
  const place = placeOf(waits);
  const doing = waits.end.state === 'working' ? `${tense} computing` : tense;
  return `it ${doing} in a call that holds Python’s lock${place ? `, somewhere after ${formatPlace(place)}` : ''}`;
}

/** A clause, to follow "no progress for 0:12". */
export function causeInWords(
  still: Standstill,
  evidence: Evidence,
  raisedAt: PythonFrame | null,
): string | null {
  const { cause, run, host, kernels } = still;
  if (cause === 'paused') return `paused for ${evidence.hold?.name}`;
  const waits = host?.isDetailed ? host.waits : null;
  // A crash, or the rank that the others wait for, says more than the kernel that it leaves running.
  const isOnHost =
    !!waits?.diedOf || (cause === 'peers' && (waits?.end.doing ?? 'ranks') !== 'ranks');
  const isOnGpu = !isOnHost && (!!kernels?.launch || cause === 'kernel');
  const place = waits && placeOf(waits);
  const words = isOnGpu
    ? kernelInWords(still) + (place ? `; the host is at ${formatPlace(place)}` : '')
    : (waits && threadsInWords(waits, 'is', raisedAt)) || hostInBrief(still, evidence);
  return run ? `its run “${run.name}” is stalled${words ? `: ${words}` : ''}` : words;
}

/** Empty for a run that moves as usual. */
export function formatStillness({ stall, quiet, stuckBlocks, ranks }: Snapshot): string {
  const still = stall ?? quiet;
  if (!still) return '';
  if (ranks?.holdup && still.cause === 'peers') {
    const { cause, summary } = ranks.holdup;
    const hasNoTime = cause === 'mismatch' || cause === 'circle' || cause === 'apart';
    return (
      (hasNoTime ? `no progress for ${formatDuration(still.seconds)}; ` : '') + asClause(summary)
    );
  }
  if (still.cause === 'paused' || (still.isExplained && still.summary))
    return `${still.summary?.replace(/^it is /, '')} (${formatDuration(still.seconds)})`;
  if (still.cause === 'suspended') return PLAINLY.suspended;
  const why = stuckBlocks ? formatStuckBlocks(stuckBlocks) : still.summary;
  const who =
    stall && ranks?.straggler?.state === 'stalled' ? `${formatRank(ranks.straggler)}: ` : '';
  return `${who}no progress for ${formatDuration(still.seconds)}${why ? `; ${why}` : ''}`;
}

const IN_BRIEF: Partial<Record<Holdup['cause'], string>> = {
  absent: 'holds the others up',
  mismatch: 'made a different call',
  circle: 'is in a circle of waits',
  apart: 'waits apart from the others',
};

/** For a row, whose end may be cut off: the user's line comes first, and who is there is left out. */
export function formatStillnessInBrief(run: Snapshot): string {
  const still = run.stall ?? run.quiet;
  const { holdup, straggler } = run.ranks ?? {};
  if (still && holdup && straggler && holdup.cause in IN_BRIEF) {
    const line = holdup.place
      ? ` at ${formatPlace({ ...holdup.place, function: '<module>' })}`
      : '';
    return `rank ${straggler.rank}${line} ${IN_BRIEF[holdup.cause]} (${formatDuration(still.seconds)})`;
  }
  const isOnHost = still?.cause === 'host' || still?.cause === 'peers' || !!still?.diedOf;
  if (!still?.place || !isOnHost || run.ranks || run.stuckBlocks) return formatStillness(run);
  const { place, doing, diedOf, seconds, isExplained } = still;
  const what = diedOf ? `crashed with ${diedOf}` : doing && nameOfDoing(doing);
  if (!what) return formatStillness(run);
  if (isExplained) return `${what} at ${formatPlace(place)} (${formatDuration(seconds)})`;
  const line = formatPlace({ ...place, function: '<module>' });
  return `${line}: ${what}; no progress for ${formatDuration(seconds)}`;
}

/** Where a run that did not end well was. Empty if that is unknown. */
export function formatLastSeen({ lastSeen, stuckBlocks }: Snapshot): string {
  if (!lastSeen) return '';
  const { elapsedSeconds, stallSeconds, summary } = lastSeen;
  if (stallSeconds === null)
    return `when last seen, at ${formatDuration(elapsedSeconds)}, ${summary}`;
  const why = stuckBlocks ? formatStuckBlocks(stuckBlocks) : summary;
  return `stopped in a stall of ${formatDuration(stallSeconds)}${why ? `: ${why}` : ''}`;
}

const IN_A_KERNEL =
  'Look for a barrier that some threads never reach, or a loop that waits for a value which never comes.';

const BY_WHAT_IT_DOES: Partial<Record<NonNullable<Stillness['doing']>, string>> = {
  computing:
    'It is busy, but its count does not move. Look for a loop whose condition no longer comes true.',
  polling: 'It wakes and sleeps again. Look at what it checks for.',
  'file-lock': 'Another process holds that lock, or one that has died left it behind.',
  connection: 'Nothing arrives from the other end. A time-out would turn this into an error.',
  disk: 'A network mount or a disk may not be answering.',
};

function adviceOn({ cause, diedOf, doing, place }: Stillness, hasStuckBlocks: boolean): string {
  if (diedOf)
    return 'Python does not exit until that thread ends. Make it a daemon, or stop it in a “finally”.';
  if (hasStuckBlocks || cause === 'kernel') return IN_A_KERNEL;
  if (cause === 'peers' && (doing ?? 'ranks') === 'ranks')
    return 'Another rank may have failed or be stuck. Look at the ranks that are not waiting.';
  if (cause === 'silent')
    return 'A call may be holding Python’s interpreter lock, or the disk with its log may hang.';
  return (place && doing && BY_WHAT_IT_DOES[doing]) ?? '';
}

/** Empty where the evidence suggests nothing. */
export function adviceOnStall({ stall, stuckBlocks, ranks }: Snapshot): string {
  if (!stall) return '';
  const { certain, seconds, limitSeconds } = stall;
  // A limit can call any standstill a stall, which then is no sign of a bug.
  if (!certain && !stuckBlocks && limitSeconds && seconds >= limitSeconds)
    return `This run’s limit is ${formatDuration(limitSeconds)} without progress.`;
  const sureness = certain ? 'Nothing is left that could let it go on. ' : '';
  const { holdup } = ranks ?? {};
  const ofCulprit = stall.doing && stall.place && BY_WHAT_IT_DOES[stall.doing];
  const advice = holdup ? (holdup.advice ?? ofCulprit ?? '') : adviceOn(stall, !!stuckBlocks);
  return (sureness + advice).trim();
}
