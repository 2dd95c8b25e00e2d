/** Which other threads a waiting thread may be waiting for. */
import type { PartsLine, ProcessFacts } from '../log/parts-schema.ts';
import { isAmongRanks, isRecent, type Scene } from './classify.ts';
import {
  isInEventLoop,
  isInPlainWait,
  isInServer,
  isKnownHelper,
  namedWait,
  ownFrameOf,
} from './libraries.ts';
import { isMainThread, type Part, type Thread } from './model.ts';

export interface Awaited {
  threads: Thread[];
  /** The system call names them. Otherwise they are only those that could end the wait. */
  areNamed: boolean;
}

export const threadsOf = (process: ProcessFacts): Thread[] =>
  process.threads.map((thread) => ({ process, thread }));

export const mainThreads = (processes: ProcessFacts[]): Thread[] =>
  processes.flatMap((process) => threadsOf(process).slice(0, 1));

/**
 * A server listens in its main thread, and works in others. In a library's, such as a Dask worker,
 * any thread in the user's code is in the midst of a task.
 */
function taskThreads(process: ProcessFacts, parts: PartsLine): Thread[] {
  const [main, ...others] = process.listens ? threadsOf(process) : [];
  const isLibrarys = !ownFrameOf(main?.thread.frames ?? []);
  return others.filter(
    ({ thread }) => isRecent(thread.busyAt, parts) || (isLibrarys && ownFrameOf(thread.frames)),
  );
}

const pipesOf = ({ thread }: Thread): string[] => thread.on.filter((on) => on.startsWith('pipe:'));

/** The processes that hold the other end of its pipes, its own among them. */
export function pipePartners(one: Thread, processes: ProcessFacts[]): ProcessFacts[] {
  const otherEnd = one.thread.sleepsIn === 'write' ? 'r' : 'w';
  const holds = ({ pid, pipes }: ProcessFacts, pipe: string): boolean =>
    pipes.includes(`${pipe}:${otherEnd}`) ||
    // Where the end is not given, a parent most likely holds the same one, and handed it down.
    (pipes.includes(pipe) && pid !== one.process.pid && pid !== one.process.parent);
  return processes.filter((process) => pipesOf(one).some((pipe) => holds(process, pipe)));
}

export function awaitedBy(part: Part, { parts }: Scene): Awaited {
  const { processes } = parts;
  const { process, thread, doing } = part;
  const started = processes.filter(({ parent }) => parent === process.pid);
  const children = mainThreads(started);
  const siblings = threadsOf(process).filter((other) => other.thread !== thread);
  const named = processes.flatMap(threadsOf).filter((one) => one.thread.id === thread.waitsFor);
  if (named.length > 0) return { threads: named, areNamed: true };
  if (doing === 'child') return { threads: children, areNamed: true };
  if (doing === 'pipe') {
    const partners = pipePartners(part, processes);
    const others = mainThreads(partners.filter((other) => other !== process));
    if (!partners.includes(process) && thread.sleepsIn !== 'poll')
      return { threads: others, areNamed: true };
    return { threads: [...others, ...siblings, ...children], areNamed: false };
  }
  if (doing === 'ranks') {
    const isRank = (other: ProcessFacts): boolean =>
      process.ranks ? !!other.ranks : other.parent === process.parent;
    const ranks = processes.filter((other) => other !== process && isRank(other));
    // A backward pass has threads of its own, which may still be at work.
    const own = thread.sleepsIn === 'lock' && namedWait(thread.frames) !== 'ranks' ? siblings : [];
    return { threads: [...mainThreads(ranks), ...children, ...own], areNamed: false };
  }
  const mayBeForAnother = [
    'lock',
    'worker',
    'thread',
    'polling',
    'connection',
    'file-lock',
    'something',
    null,
  ] as const;
  if (mayBeForAnother.some((wait) => wait === doing))
    return {
      threads: [...siblings, ...children, ...started.flatMap((one) => taskThreads(one, parts))],
      areNamed: false,
    };
  // A launcher sleeps between its looks at its children.
  return { threads: doing === 'timer' ? [...siblings, ...children] : [], areNamed: false };
}

/** Whether it has nothing more to do, and only keeps the process alive for a thread that serves. */
export function isParked(part: Part, scene: Scene): boolean {
  const { frames, sleepsIn, counts } = part.thread;
  if (isInServer(frames)) return true;
  const hasWorkLeft = counts && scene.job.isCounting !== false;
  if (!isMainThread(part) || hasWorkLeft || isAmongRanks(part, scene)) return false;
  if (frames.length === 0) return part.doing !== 'connection' && part.doing !== 'file-lock';
  if (part.doing === 'something') return true;
  return (
    isInPlainWait(frames) || isInEventLoop(frames) || (sleepsIn === 'timer' && !!frames[0]?.isOwn)
  );
}

/** Whether only the next part in a circle can end this one's wait, and no time-out can. */
export function isBoundToNext(part: Part, scene: Scene): boolean {
  const { sleepsIn, isTimed, waitsFor } = part.thread;
  const { threads, areNamed } = awaitedBy(part, scene);
  const [next] = threads;
  if (!next || !areNamed || threads.length > 1 || next.process.alike > 0) return false;
  if (sleepsIn === 'lock') return waitsFor !== null && isTimed === false;
  if (sleepsIn === 'child') return true;
  const isEndKnown = pipesOf(part).every((pipe) => !next.process.pipes.includes(pipe));
  // Any other Python thread of that process could use the pipe. A native one may not be listed.
  const users = threadsOf(next.process).filter(
    (one) => one.thread.frames.length > 0 && !isKnownHelper(one),
  );
  return (sleepsIn === 'read' || sleepsIn === 'write') && isEndKnown && users.length === 1;
}
