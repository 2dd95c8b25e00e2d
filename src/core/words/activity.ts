/** A command's verdict and its reasons, in the window and the terminal alike. */
import type { ActivityLine, KernelRow } from '../log/activity-schema.ts';
import type { Activity, Failure, RunningKernel } from '../snapshot/activity.ts';
import { blockCount, type Grid } from '../snapshot/blocks.ts';
import { formatCount, formatDuration } from './format.ts';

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
      const worked = `The GPU ${ended ? 'worked' : 'has worked'} ${formatShare(share)} of the time`;
      return `${worked}, in ${line.cutShort ? 'at least ' : ''}${launches}.`;
    }
  }
}

const FALLBACKS = {
  openmp:
    'It has OpenMP target regions, which fall back to the CPU in silence. Run it with OMP_TARGET_OFFLOAD=MANDATORY to make that an error, and check that it was built for this GPU.',
  openacc:
    'It has OpenACC regions, which fall back to the CPU in silence. Run it with ACC_DEVICE_TYPE=nvidia to make that an error (OMP_TARGET_OFFLOAD=MANDATORY does so for OpenMP), and check that it was built for this GPU.',
};

export function hintOf({ verdict, offload }: ActivityLine): string | null {
  if (verdict === 'worked' || verdict === 'unknown') return null;
  if (offload) return FALLBACKS[offload];
  return verdict === 'no-gpu'
    ? 'If it should have, check CUDA_VISIBLE_DEVICES, and run "warpwatch doctor".'
    : null;
}

const NO_BAR = new Map(
  Object.entries({
    off: 'Add --blocks to count its blocks.',
    'no-patch':
      'This build of Warpwatch has no GPU code. Install the CUDA toolkit, and build it again.',
    'no-sanitizer':
      'Counting blocks needs the Sanitizer API, which comes with compute-sanitizer. Set CUDA_HOME.',
    filtered: 'Its name does not match --kernel.',
    short: 'It was spared the patch, since it was short before. Name it with --kernel to count it.',
    tiny: 'Its blocks are so short that counting would slow it. Name it with --kernel to count it.',
    huge: 'Its grid is too large to count.',
    graph: 'It is part of a CUDA graph, or its module may be, so it cannot be patched.',
    queued: 'Other kernels of its module were still in flight, so it could not be patched.',
    refused: 'The Sanitizer API could not patch it.',
    memory: 'There was no memory to count its blocks in.',
    sdk: 'The program reports its own progress, so its blocks are not counted a second time.',
    persistent:
      'All its blocks run at once and none has finished, so they tell nothing of progress.',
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

export function formatRunning({ name, grid, ageSeconds }: RunningKernel): string {
  return `${name}${grid ? `, ${formatGrid(grid)}` : ''}, for ${formatDuration(ageSeconds)}`;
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

export function formatFailure({ call, subject, code, name, count, status }: Failure): string {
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
export function formatActivity({ verdict, running, busyShare, complete }: Activity): string {
  if (running[0]) return `${running[0].name}, for ${formatDuration(running[0].ageSeconds)}`;
  return {
    unknown: 'GPU use unknown',
    'no-cuda': 'no CUDA',
    'no-gpu': 'no GPU opened',
    idle: 'nothing launched',
    worked: complete ? `GPU busy ${formatShare(busyShare ?? 0)}` : 'used the GPU',
  }[verdict];
}
