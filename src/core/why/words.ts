/** Where a job is, in the window and the terminal alike. */
import { blockCount, type Grid } from '../snapshot/blocks.ts';
import { counted } from '../words/activity.ts';
import { capital, formatCount, formatDuration } from '../words/format.ts';
import { shortKernelName } from '../words/kernel-names.ts';
import {
  tellingFrame,
  type BlockGroup,
  type Frame,
  type Kernel,
  type Link,
  type Place,
  type Position,
  type Spot,
  type Thread,
  type Why,
} from './model.ts';

const MAX_FRAMES = 8;
const MAX_LISTED = 8;

/** A thread's status where Linux says no more than that. */
export const IS_RUNNING = 'is running';

const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** CuPy compiles a kernel's string from a temporary file that is named by a hash. */
const shownName = (path: string): string =>
  baseName(path).replace(/^[\da-f]{32,}\.cubin\.cu$/, '<CuPy string>');

/** "halo.cu:11", or the function where there is no line. */
const formatLine = ({ file, line, function: name }: Position): string =>
  file && line ? `${shownName(file)}:${line}` : (name ?? 'an unknown place');

export const formatFrame = (frame: Position): string =>
  frame.line && frame.function ? `${formatLine(frame)} in ${frame.function}` : formatLine(frame);

/** "0–2, 5" */
function formatNumbers(numbers: number[]): string {
  const runs: number[][] = [];
  for (const number of numbers) {
    if (runs.at(-1)?.at(-1) === number - 1) runs.at(-1)?.push(number);
    else runs.push([number]);
  }
  const parts = runs.map((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run.join(', ')));
  return parts.slice(0, MAX_LISTED).join(', ') + (parts.length > MAX_LISTED ? ', …' : '');
}

const numbered = (one: string, many: string, numbers: number[]): string =>
  `${numbers.length === 1 ? one : many} ${formatNumbers(numbers)}`;

const formatBlock = ([x, y, z]: Grid, grid: Grid | null): string =>
  grid?.[0] === (grid && blockCount(grid)) ? String(x) : `(${x}, ${y}, ${z})`;

function whoIs(spot: Spot, group: BlockGroup, { grid }: Kernel): [who: string, isOne: boolean] {
  const { blocks, examples, spots } = group;
  const listed = examples.map((block) => formatBlock(block, grid)).join(', ');
  const where =
    blocks === 1 && listed
      ? `block ${listed}`
      : counted(blocks, 'block') +
        (listed && ` (${listed}${blocks > examples.length ? ', …' : ''})`);
  if (spots.length === 1) return [where, blocks === 1];

  const hasWholeWarps = spots.every(({ warps, threads }) => warps.length * 32 === threads);
  const [unit, count] = hasWholeWarps ? ['warp', spot.warps.length] : ['thread', spot.threads];
  const share = counted(count, unit);
  if (spot === spots[0])
    return [
      hasWholeWarps ? `${where}, ${numbered('warp', 'warps', spot.warps)}` : `${share} of ${where}`,
      count === 1,
    ];
  const others = `${blocks === 1 ? 'its' : 'their'} other ${count === 1 ? unit : share}`;
  return [spots.length === 2 ? others : `${formatCount(count)} more`, count === 1];
}

/** "block 17, warp 3 spins at halo.cu:11" */
export function formatSpot(spot: Spot, group: BlockGroup, kernel: Kernel): string {
  const [who, isOne] = whoIs(spot, group, kernel);
  const [one, many] = {
    waits: ['waits at the barrier at', 'wait at the barrier at'],
    spins: ['spins at', 'spin at'],
    loops: ['loops at', 'loop at'],
    runs: ['is at', 'are at'],
  }[spot.doing];
  const frame = tellingFrame(spot.frames);
  const offset = frame?.line || spot.offset === null ? '' : `+0x${spot.offset.toString(16)}`;
  return `${who} ${isOne ? one : many} ${frame ? formatLine(frame) : kernel.name}${offset}`;
}

export function formatKernel({ name, grid, block }: Kernel): string {
  const shape =
    grid &&
    block &&
    `, ${counted(blockCount(grid), 'block')} of ${counted(blockCount(block), 'thread')}`;
  return shortKernelName(name) + (shape ?? '');
}

const whoAre = ({ ranks, pids }: Place): string =>
  ranks.length > 0 ? numbered('rank', 'ranks', ranks) : numbered('process', 'processes', pids);

export function formatPlace(place: Place): string {
  const { ranks, pids, host } = place;
  const isOneRank = ranks.length === 1 && pids.length === 1;
  const which = isOneRank
    ? `, process ${pids[0]}${host ? ` on ${host}` : ''}`
    : ranks.length > 0
      ? ` (${counted(pids.length, 'process', 'processes')})`
      : '';
  return capital(whoAre(place)) + which;
}

/** What a reader needs of a long stack: the user's own frames, or else the innermost. */
export function framesToShow({ frames }: Thread): Frame[] {
  const own = frames.filter(({ isOwn }) => isOwn);
  return own.length > 0
    ? own.slice(0, MAX_FRAMES)
    : frames.slice(0, frames[0]?.file ? 2 : MAX_FRAMES);
}

/** The library beneath the user's innermost line: its entry, and where it is now. */
export function formatLibrary({ frames }: Thread): string | null {
  const called = frames
    .slice(
      0,
      Math.max(
        0,
        frames.findIndex(({ isOwn }) => isOwn),
      ),
    )
    .filter(({ file }) => !file?.includes('/warpwatch/_'));
  const ends = [...new Set([called.at(-1), called[0]])].flatMap((one) =>
    one ? formatFrame(one) : [],
  );
  return ends.length > 0 ? `Inside a library: ${ends.join(' … ')}` : null;
}

/** A process's threads with their indexes, but for idle ones. Where the waits end comes first. */
export function threadsToShow({ threads }: Place, chain: Link[]): [number, Thread][] {
  const order = ([, { id }]: [number, Thread]): number =>
    chain.findIndex(({ thread }) => thread === id);
  return [...threads.entries()]
    .filter(([, { isAside }]) => !isAside)
    .sort((a, b) => order(b) - order(a));
}

const isMain = ({ id }: Thread, { pid, threads }: Place, index: number): boolean =>
  id === pid || (index === 0 && threads.every((one) => one.id === null || !one.frames[0]?.file));

export function formatThread(thread: Thread, index: number, place: Place): string {
  const isFirst = isMain(thread, place, index);
  const name = isFirst
    ? 'Main thread'
    : `Thread ${thread.name?.replace(/^Thread-/, '') ?? thread.id ?? index + 1}`;
  // A thread that spins in a CUDA call looks busy from outside.
  const isInCall = isFirst && place.cudaCall && (thread.doing ?? 'computing') === 'computing';
  const status = isInCall ? `waiting in ${place.cudaCall}` : thread.status?.replace(/^is /, '');
  return status ? `${name}, ${status}` : name;
}

export const formatStale = (seconds: number): string =>
  `These lines are from ${formatDuration(seconds)} ago, just before a call that has held Python’s lock since.`;

/** "2 idle threads: loader, Thread-2" */
export function formatThreadsAside(threads: Thread[]): string {
  const names = [...new Set(threads.flatMap(({ name }) => name ?? []))];
  const listed = names.slice(0, MAX_LISTED).join(', ') + (names.length > MAX_LISTED ? ', …' : '');
  return counted(threads.length, 'idle thread') + (listed && `: ${listed}`);
}

/** The processes to fold away. If nothing else is there, they are all that can be shown. */
export const placesAside = (places: Place[]): Place[] =>
  places.every(({ isAside }) => isAside) ? [] : places.filter(({ isAside }) => isAside);

export function formatPlacesAside(places: Place[]): string {
  const pids = places.flatMap((place) => place.pids).sort((a, b) => a - b);
  const count = counted(pids.length, 'other process', 'other processes');
  return `${count}, idle or only waiting: ${formatNumbers(pids)}`;
}

const LEAD_INS = {
  waits: (name: string) => `the kernel ${name} only waits:`,
  works: (name: string) => `the kernel ${name} is working, as far as can be told:`,
};

/** Null if no debugger saw inside a kernel of that process. */
export function kernelClause(place: Place, finding: Why['finding'], isAlone = true): string | null {
  const kernel = place.kernels.find(({ groups }) => groups.length > 0);
  const [group] = kernel?.groups ?? [];
  if (!kernel || !group) return null;
  const spots = group.spots.slice(0, 3).map((spot) => formatSpot(spot, group, kernel));
  const name = shortKernelName(kernel.name) + (isAlone ? '' : ` of ${whoAre(place)}`);
  // Of several kernels, any one may be the one that works.
  const isItsOwn = finding === 'waits' || (isAlone && place.kernels.length === 1);
  return `${finding && isItsOwn ? LEAD_INS[finding](name) : `in ${name},`} ${spots.join('; ')}`;
}

export const staleClause = ({ staleSeconds }: Place): string =>
  staleSeconds === null
    ? ''
    : `, or was ${formatDuration(staleSeconds)} ago: a call has held Python’s lock since`;

function hostClause(place: Place): string {
  const { kernels, threads, cudaCall, ranks, pids } = place;
  const [kernel] = kernels;
  const isOne = (ranks.length || pids.length) === 1;
  const running = threads.filter(({ status }) => status === IS_RUNNING);
  const frame =
    [...running, ...threads].flatMap(({ frames }) => frames).find(({ isOwn }) => isOwn) ??
    threads[0]?.frames[0];
  const waits = kernel
    ? `, waiting for ${shortKernelName(kernel.name)}`
    : cudaCall
      ? `, waiting in ${cudaCall}`
      : '';
  const where = frame ? `${frame.line ? 'at' : 'in'} ${formatFrame(frame)}` : 'on the host';
  return `${whoAre(place)} ${isOne ? 'is' : 'are'} ${where}${waits}${staleClause(place)}`;
}

/** For ranks, and for an answer that does not say who waits for whom: the two oddest places. */
export function summaryOf(places: Place[], finding: Why['finding']): string {
  const clauses = places
    .slice(0, 2)
    .map((place) => kernelClause(place, finding, places.length === 1) ?? hostClause(place));
  return clauses.map((clause) => `${capital(clause)}.`).join(' ') || 'No line could be found.';
}
