/** Makes a `parts` line fit its room: merges alike workers, and leaves out what tells least. */
import { groupBy } from '../../core/group-by.ts';
import { MAX_NAME } from '../../core/log/fields.ts';
import type {
  PartsLine,
  ProcessFacts,
  PythonFrame,
  ThreadFacts,
} from '../../core/log/parts-schema.ts';
import { MAX_PART_FRAMES, MAX_PART_PROCESSES, MAX_PART_THREADS } from '../../core/log/protocol.ts';
import type { NewLine } from '../../core/log/schema.ts';
import { maskSecrets } from '../../core/log/secrets.ts';
import { maskedText } from '../../core/log/text.ts';
import { mayFeedKernel } from '../../core/waits/releasers.ts';
import { bytesOf, withoutDefaults } from '../log/log-queue.ts';
import { latestOf } from '../log/clock.ts';

const LATELY_SECONDS = 5;
const MOST_PIPES = 8;
/** Of a longer path the end is kept. A line must fit into one argument of look.sh. */
const MAX_PATH = 400;
/** Of a long chain of shells, only the nearest are kept. */
const MOST_ANCESTORS = 6;
/** From the fullest line to the leanest. A main thread, and one that counts, get `leadingFrames`. */
const SIZES = [
  [MAX_PART_PROCESSES, MAX_PART_THREADS, MAX_PART_FRAMES, MAX_PART_FRAMES],
  [MAX_PART_PROCESSES, MAX_PART_THREADS, 4, 8],
  [16, 8, 3, 6],
  [12, 4, 2, 6],
  [8, 3, 2, 4],
  [5, 2, 2, 4],
  [3, 1, 2, 3],
].map(([processes = 0, threads = 0, frames = 0, leadingFrames = 0]) => ({
  processes,
  threads,
  frames,
  leadingFrames,
}));

type Size = (typeof SIZES)[number];
export type NewPartsLine = Extract<NewLine, { type: 'parts' }>;

const isLately = (time: number | null, t: number): boolean =>
  t - (time ?? -Infinity) < LATELY_SECONDS;
const lastWorkOf = (one: ProcessFacts): number | null =>
  latestOf(one.busyAt, one.transferredAt, one.childrenBusyAt);
const leads = ({ diedOf, threads }: ProcessFacts): boolean =>
  !!diedOf || threads.some(({ counts }) => counts);

/** The fullest form of `line` that takes at most `bytes`, or else the leanest. Ranks wait for the `awaited`. */
export function fitted(line: PartsLine, bytes: number, awaited: number[] = []): NewPartsLine {
  const merged = withAlikeMerged(line.processes, line.t, awaited);
  let fit: NewPartsLine | undefined;
  for (const size of SIZES) {
    const processes = mostTelling(merged, line.t, size.processes, awaited).map((one) =>
      cut(one, size, line.t),
    );
    fit = withoutDefaults({ type: 'parts', ...line, processes: withAwaitedPipes(processes) });
    if (bytesOf(fit) <= bytes) break;
  }
  return fit as NewPartsLine;
}

const awaitedIn = (all: ProcessFacts[]): Set<number | null> =>
  new Set(all.flatMap(({ threads }) => threads.map(({ waitsFor }) => waitsFor)));

function withAlikeMerged(all: ProcessFacts[], t: number, awaited: number[]): ProcessFacts[] {
  const parents = all.map(({ parent }) => parent);
  const named = new Set([all[0]?.pid, ...awaited, ...awaitedIn(all), ...parents]);
  const likenessOf = (one: ProcessFacts): string | number => {
    if (named.has(one.pid) || leads(one)) return one.pid;
    const threads = one.threads.map(({ sleepsIn, on, cudaCall, frames, busyAt }) => {
      const { file, line } = frames.find(({ isOwn }) => isOwn) ?? frames[0] ?? {};
      const kinds = on.map((kind) => kind.replace(/:.*/, ''));
      return JSON.stringify([file, line, cudaCall, isLately(busyAt, t) || [sleepsIn, kinds]]);
    });
    const { parent, name, isStopped, isBackground, listens, framesFrom } = one;
    const works = isLately(lastWorkOf(one), t);
    return JSON.stringify([
      parent,
      name,
      isStopped,
      isBackground,
      listens,
      one.ranks?.count,
      one.isInNccl,
      !framesFrom,
      works,
      [...new Set(threads)].sort(),
    ]);
  };
  return groupBy(all, likenessOf).map((same) => {
    const newest = (pick: (one: ProcessFacts) => number | null): number | null =>
      latestOf(...same.map(pick));
    return {
      ...same.reduce((a, b) => ((b.busyAt ?? -1) > (a.busyAt ?? -1) ? b : a)),
      alike: same.length - 1,
      ranks: same[0].ranks && {
        ...same[0].ranks,
        indexes: same.flatMap(({ ranks }) => ranks?.indexes ?? []),
      },
      transferredAt: newest((one) => one.transferredAt),
      childrenBusyAt: newest((one) => one.childrenBusyAt),
      pipes: [...new Set(same.flatMap(({ pipes }) => pipes))],
    };
  });
}

/** Keeps each process with its ancestors, so that a reader can follow the waits down to it. */
function mostTelling(
  all: ProcessFacts[],
  t: number,
  most: number,
  ofRanks: number[],
): ProcessFacts[] {
  const byPid = new Map<number | null, ProcessFacts>(all.map((one) => [one.pid, one]));
  const ancestorsOf = (one: ProcessFacts): ProcessFacts[] => {
    const found = new Set([one]);
    for (const { parent } of found) found.add(byPid.get(parent) ?? one);
    return [...found].slice(1);
  };
  const awaited = awaitedIn(all);
  const weightOf = (one: ProcessFacts): number =>
    [
      one === all[0],
      !!one.diedOf,
      isLately(lastWorkOf(one), t) && !one.isInNccl,
      leads(one),
      one.isStopped ||
        one.threads.some(({ cudaCall, sleepsIn }) => cudaCall ?? sleepsIn === 'disk'),
      one.threads.some(({ frames }) => frames.length > 0),
      awaited.has(one.pid) || one.pipes.length > 0,
    ].reduce((weight, holds) => 2 * weight + Number(holds), 0);
  const ranked = all
    .map((one) => ({ one, weight: weightOf(one), workedAt: lastWorkOf(one) ?? -1 }))
    .sort((a, b) => b.weight - a.weight || b.workedAt - a.workedAt)
    .map(({ one }) => one);
  // A crowd of one kind must not push out the only process of another.
  const essential = [
    all[0],
    ...ofRanks.map((pid) => byPid.get(pid)),
    ranked.find(({ diedOf }) => diedOf),
    ranked.find(({ threads }) => threads.some(({ counts }) => counts)),
    ranked.find((one) => isLately(lastWorkOf(one), t)),
    ranked.find(({ isStopped }) => isStopped),
  ].flatMap((one) => one ?? []);
  const kept = new Set(essential);
  for (const one of [...essential, ...ranked])
    for (const next of [one, ...ancestorsOf(one).slice(0, MOST_ANCESTORS)])
      if (kept.size < most) kept.add(next);
  return all
    .filter((one) => kept.has(one))
    .map((one) => ({
      ...one,
      parent: ancestorsOf(one).find((up) => kept.has(up))?.pid ?? one.parent,
    }));
}

/**
 * The threads come most telling first. Those that lead, work, talk, are joined or may feed a kernel are
 * always kept, and so is one with a line of the user's.
 */
function cut(process: ProcessFacts, size: Size, t: number): ProcessFacts {
  const { pid, threads, diedOf } = process;
  const kept = new Set(
    [
      threads.find(({ id }) => id === pid),
      threads.find(({ counts }) => counts),
      threads.find(({ busyAt }) => isLately(busyAt, t)),
      threads.find(({ cudaCall }) => cudaCall),
      threads.find(({ on, wokeAt }) => on.includes('socket') && isLately(wokeAt, t)),
      threads.find(({ frames }) => frames.some(({ isOwn }) => isOwn)),
      threads.some(({ cudaCall }) => cudaCall)
        ? threads.find((one) => one.frames.length === 0 && mayFeedKernel(one, t))
        : null,
      diedOf
        ? threads.find(({ id, isDaemon, frames }) => id !== pid && !isDaemon && frames[0])
        : null,
    ].flatMap((one) => one ?? []),
  );
  for (const { waitsFor } of kept)
    for (const one of threads)
      if (one.id === waitsFor && kept.size < MAX_PART_THREADS) kept.add(one);
  for (const one of threads) if (kept.size < size.threads) kept.add(one);
  const framesFor = ({ id, counts }: ThreadFacts): number =>
    counts || id === pid ? size.leadingFrames : size.frames;
  return {
    ...process,
    threads: [...kept].map((one) => ({ ...one, frames: cutFrames(one.frames, framesFor(one)) })),
  };
}

/** The innermost frames say what it does, and the user's own say where. */
function cutFrames(frames: PythonFrame[], most: number): PythonFrame[] {
  const own = frames.filter(({ isOwn }) => isOwn);
  // Without what the user's line has called, a library's wait would pass for that line's own.
  const called = frames[frames.findIndex(({ isOwn }) => isOwn) - 1];
  const wanted = [own[0], called, ...frames.slice(0, Math.floor(most / 2)), ...own, ...frames];
  const room = Math.min(most + (called ? 1 : 0), MAX_PART_FRAMES);
  const kept = new Set([...new Set(wanted.filter(Boolean))].slice(0, room));
  return frames
    .filter((one) => kept.has(one))
    .map((one) => ({
      ...one,
      file: maskSecrets(one.file).slice(-MAX_PATH),
      function: maskedText(one.function, MAX_NAME),
    }));
}

function withAwaitedPipes(all: ProcessFacts[]): ProcessFacts[] {
  const awaited = [...new Set(all.flatMap(({ threads }) => threads.flatMap(({ on }) => on)))];
  return all.map((one) => ({
    ...one,
    pipes: awaited
      .flatMap((pipe) => one.pipes.filter((end) => end.startsWith(`${pipe}:`)))
      .slice(0, MOST_PIPES),
  }));
}
