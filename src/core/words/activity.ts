/** A command's verdict and its reasons, in the window and the terminal alike. */
import type { ActivityLine, KernelRow } from '../log/activity-schema.ts';
import type { Activity, Failure, RecentUse, RunningKernel } from '../snapshot/activity.ts';
import { blockCount, type Grid } from '../snapshot/blocks.ts';
import { formatCount, formatDuration } from './format.ts';
import { shortKernelName } from './kernel-names.ts';

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatShare(share: number): string {
  return share > 0 && share < 0.01 ? 'under 1%' : `${Math.floor(share * 100)}%`;
}

export function summaryOf(line: ActivityLine, share: number, ended: boolean): string {
  switch (line.verdict) {
    case 'unknown':
      return `Its use of the GPU is unknown: ${line.unseen ?? 'the log does not say'}.`;
    case 'no-cuda': {
      const why = line.noDriver ? ' This machine has no NVIDIA driver.' : '';
      return (ended ? 'It never used CUDA.' : 'It has not used CUDA so far.') + why;
    }
    case 'no-gpu':
      return `It started CUDA, but ${ended ? 'opened no GPU' : 'has opened no GPU so far'}.`;
    case 'idle':
      return `It opened the GPU but ${ended ? 'launched nothing' : 'has launched nothing so far'}.`;
    case 'worked': {
      const launches = counted(line.launched, 'launch', 'launches');
      if (line.unseen)
        return `It used the GPU, in at least ${launches}. The rest is unknown: ${line.unseen}.`;
      const worked = `The GPU ${ended ? 'worked' : 'has lately worked'} ${formatShare(share)} of the time`;
      return `${worked}, in ${line.cutShort ? 'at least ' : ''}${launches}.`;
    }
  }
}

const START_UP_SECONDS = 120;

const FALLBACKS = {
  openmp:
    'It has OpenMP target regions, which fall back to the CPU in silence. Run it with OMP_TARGET_OFFLOAD=MANDATORY to make that an error, and check that it was built for this GPU.',
  openacc:
    'It has OpenACC regions, which fall back to the CPU in silence. Run it with ACC_DEVICE_TYPE=nvidia to make that an error (OMP_TARGET_OFFLOAD=MANDATORY does so for OpenMP), and check that it was built for this GPU.',
};

/** A program that is still starting up gets none. */
export function hintOf({ verdict, offload, t }: ActivityLine, isOver: boolean): string | null {
  if (verdict === 'worked' || verdict === 'unknown' || (!isOver && t < START_UP_SECONDS))
    return null;
  if (offload) return FALLBACKS[offload];
  return verdict === 'no-gpu'
    ? 'If it should have, check CUDA_VISIBLE_DEVICES, and run "warpwatch doctor".'
    : null;
}

export function whySlow(
  { bottleneck, busyShare, copyShare, collectiveShare }: Omit<RecentUse, 'whySlow'>,
  throttle: ActivityLine['throttle'],
): string | null {
  if (bottleneck === 'host') {
    return `The GPU waits for the host ${formatShare(1 - busyShare)} of the time.`;
  }
  if (bottleneck === 'ranks')
    return `The GPU is in collectives ${formatShare(collectiveShare)} of the time, sending data or waiting for other ranks.`;
  if (bottleneck === 'copies') {
    return `The GPU waits for copies, which take ${formatShare(copyShare ?? 0)} of the time.`;
  }
  return (
    bottleneck &&
    throttle &&
    `The GPU is throttled by ${throttle.by}, to ${formatShare(throttle.share)} of its full clock.`
  );
}

const NO_BAR = new Map(
  Object.entries({
    off: 'To see whether it works or is stuck, run "warpwatch why". To count its blocks next time, add --blocks.',
    'no-patch':
      'This build of Warpwatch has no GPU code. Install the CUDA toolkit, and build it again.',
    'no-sanitizer':
      'Counting blocks needs the Sanitizer API, which comes with compute-sanitizer. Set CUDA_HOME.',
    filtered: 'Its name does not match --kernel.',
    taken: 'Counting blocks needs NVIDIA’s tool interface, and another tool has it.',
    short:
      'Its blocks are not counted, because its last launch took under 0.1 s. Name it with --kernel to count them.',
    tiny: 'Its blocks are so short that counting would slow it. Name it with --kernel to count them.',
    unfinished: 'None of its blocks has finished yet.',
    huge: 'Its grid is too large to count.',
    graph: 'It is part of a CUDA graph, or its module may be, so it cannot be patched.',
    queued: 'Other kernels of its module were still in flight, so it could not be patched.',
    refused: 'The Sanitizer API could not patch it.',
    memory: 'There was no memory to count its blocks in.',
    sdk: 'The program reports its own progress, so its blocks are not counted a second time.',
    persistent: 'All its blocks run at once, so counting them would tell nothing of its progress.',
  }),
);

export const whyNoBar = (word: string | null): string | null => NO_BAR.get(word ?? '') ?? null;

export function formatGrid(grid: Grid): string {
  if (grid[1] * grid[2] === 1) return counted(blockCount(grid), 'block');
  return `${grid
    .slice(0, grid[2] === 1 ? 2 : 3)
    .map(formatCount)
    .join(' × ')} blocks`;
}

export const formatUsualTime = ({ usualSeconds }: RunningKernel): string =>
  usualSeconds === null
    ? ''
    : ` (usually ${formatKernelTime({ seconds: usualSeconds, estimated: false })})`;

export function formatRunning(kernel: RunningKernel): string {
  const { label, grid, ageSeconds } = kernel;
  return `${label}${grid ? `, ${formatGrid(grid)}` : ''}, for ${formatDuration(ageSeconds)}${formatUsualTime(kernel)}`;
}

export function formatKernelTime({
  seconds,
  estimated,
}: Pick<KernelRow, 'seconds' | 'estimated'>): string {
  const digits = (value: number): number => Number(value.toPrecision(estimated ? 2 : 3));
  const [value, unit] =
    seconds >= 1 ? [seconds, 's'] : seconds >= 1e-3 ? [seconds * 1e3, 'ms'] : [seconds * 1e6, 'µs'];
  return (
    (estimated ? '≈ ' : '') +
    (seconds >= 100 ? formatDuration(seconds) : `${digits(value)} ${unit}`)
  );
}

const SEQUELS: Record<Failure['status'], string> = {
  recovered: 'The program went on.',
  fatal: 'Nothing can run in its context after this.',
  last: 'This was the last call to fail before the program did.',
  open: 'Nothing has been launched since.',
};

export function formatFailure({
  call,
  subject: whole,
  code,
  name,
  count,
  status,
}: Failure): string {
  const subject = whole && shortKernelName(whole);
  const what =
    call === 'kernel'
      ? subject
        ? `Kernel ${subject}`
        : 'A kernel'
      : subject
        ? `${call} of ${subject}`
        : call;
  const times = count > 1 ? ` ${formatCount(count)} times` : '';
  return `${what} failed${times} with error ${code}${name ? ` (${name})` : ''}. ${SEQUELS[status]}`;
}

/** A few words for a row of a table. */
export function formatActivity({
  verdict,
  running,
  busyShare,
  recent,
  complete,
}: Activity): string {
  if (running[0]) return `${running[0].label}, for ${formatDuration(running[0].ageSeconds)}`;
  return {
    unknown: 'GPU use unknown',
    'no-cuda': 'no CUDA',
    'no-gpu': 'no GPU opened',
    idle: 'nothing launched',
    worked: complete
      ? `GPU busy ${formatShare(recent?.busyShare ?? busyShare ?? 0)}`
      : 'used the GPU',
  }[verdict];
}
