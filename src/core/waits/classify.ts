/** What one thread is doing, by its own facts. */
import { IN_MPI, IN_NCCL, type PartsLine } from '../log/parts-schema.ts';
import { PARTS_SAMPLE_SECONDS } from '../log/protocol.ts';
import * as libraries from './libraries.ts';
import type { Gpu, JobContext, Part, Status, Thread, Wait } from './model.ts';

/** Two times that are closer than this may be one moment, as writers sample. */
export const SAME_MOMENT_SECONDS = 2.5 * PARTS_SAMPLE_SECONDS;
/** Loops that poll sleep for less than this. */
export const LONG_SLEEP_SECONDS = 15;

export interface Scene {
  parts: PartsLine;
  /** Undefined where the GPU cannot be seen. */
  gpu: Gpu | undefined;
  job: JobContext;
}

export const latest = (...times: (number | null | undefined)[]): number =>
  Math.max(0, ...times.map((t) => t ?? 0));

const asleepSince = ({ process, thread }: Thread): number =>
  latest(thread.wokeAt, process.seenSince);

/** Whether it can have done something that was seen at `t`. */
export const wasAwakeAt = ({ thread }: Thread, t: number): boolean =>
  thread.sleepsIn === null || latest(thread.wokeAt, thread.busyAt) > t - SAME_MOMENT_SECONDS;

/** Tells one sleep in the source from another. A shell starts a new process for each. */
export const sleepKey = ({ process, thread: { id, frames } }: Thread): string =>
  frames.length === 0 && id === process.pid
    ? `${process.parent}>${process.name}`
    : `${id}:${frames[0]?.line ?? ''}`;

export const isInLongSleep = (one: Thread, t: number): boolean =>
  t - asleepSince(one) > LONG_SLEEP_SECONDS;

/** One timed sleep, or a loop of short ones. */
function sleepOf(one: Thread, { parts, job }: Scene): Wait {
  // While a count stands still, work between two sleeps is only another try.
  const workedAt = job.isCounting ? 0 : latest(one.process.busyAt, one.process.transferredAt);
  const stillSince = latest(job.since, parts.movedAt, workedAt);
  const isOneSleep =
    asleepSince(one) < stillSince + SAME_MOMENT_SECONDS ||
    isInLongSleep(one, parts.t) ||
    job.longSleeps?.includes(sleepKey(one));
  return isOneSleep ? 'timer' : 'polling';
}

function waitOnDescriptors(one: Thread, scene: Scene): Wait {
  const { on, frames, isTimed, sleepsIn } = one.thread;
  const isFrameless = frames.length === 0;
  if (on.includes('listener') || on.includes('local-listener') || sleepsIn === 'accept')
    return isFrameless && isAmongRanks(one, scene) ? 'ranks' : 'request';
  if (on.includes('terminal')) return sleepsIn === 'write' ? 'reader' : 'input';
  if (libraries.usesWorkers(frames)) return 'worker';
  if (on.includes('socket')) return 'connection';
  if (on.some((kind) => kind.startsWith('pipe:'))) return 'pipe';
  // An event loop always has a socket of its own, to be woken through.
  if (libraries.isInEventLoop(frames)) return isTimed ? sleepOf(one, scene) : 'something';
  if (sleepsIn === 'poll') return 'something';
  if (on.includes('local-socket')) return 'connection';
  return on.includes('file') ? 'disk' : 'something';
}

export const isAmongRanks = ({ process }: Thread, { job }: Scene): boolean =>
  !!job.isRank || !!process.ranks || libraries.hasRankThreads(process);

/** A framework waits on a lock for the threads that talk to other ranks. The user's own locks are not that. */
function locksForRanks(one: Thread, scene: Scene): boolean {
  const { frames, counts, id } = one.thread;
  if (libraries.awaitsRanksByFrames(frames)) return isAmongRanks(one, scene);
  const drives = counts || id === one.process.pid;
  return drives && one.process.isInNccl && !libraries.isInPlainWait(frames);
}

/** NCCL's own threads spin while a call is open, and nothing tells them from other native ones. */
function spinsForRanks({ process, thread }: Thread): boolean {
  if (thread.cudaCall === IN_NCCL || thread.cudaCall === IN_MPI) return true;
  const isNative = thread.frames.length === 0 && thread.id !== process.pid && !thread.cudaCall;
  return process.isInNccl && isNative && thread.sleepsIn !== 'disk';
}

function waitOf(one: Thread, scene: Scene): Wait | undefined {
  const { sleepsIn, frames, waitsFor, isTimed } = one.thread;
  const named = libraries.namedWait(frames);
  if (named) return named;
  if (waitsFor !== null)
    return scene.parts.processes.some(({ pid }) => pid === waitsFor && pid !== one.process.pid) ||
      sleepsIn === 'child'
      ? 'child'
      : 'thread';
  switch (sleepsIn) {
    case null:
      return libraries.waitByFrames(one);
    case 'timer':
      return sleepOf(one, scene);
    case 'lock':
      // An event loop that has just woken waits for the interpreter's lock.
      if (isTimed && libraries.isInEventLoop(frames)) return libraries.waitByFrames(one);
      if (libraries.usesWorkers(frames)) return 'worker';
      if (locksForRanks(one, scene)) return 'ranks';
      return isTimed && libraries.isInPlainWait(frames) ? sleepOf(one, scene) : 'lock';
    case 'read':
    case 'write':
    case 'poll':
    case 'accept':
      return waitOnDescriptors(one, scene);
    case 'connect':
      return 'connection';
    case 'child':
    case 'file-lock':
    case 'disk':
      return sleepsIn;
    case 'signal':
    case 'other':
      return 'something';
  }
}

/** A thread in a CUDA call spins while it waits. With no kernel running, its CPU time is real work. */
function waitForGpu({ process, thread }: Thread, { parts, gpu }: Scene): Wait | undefined {
  const isUnclaimed =
    !!gpu?.waitsIn &&
    thread.sleepsIn === null &&
    (thread.counts || thread.id === process.pid) &&
    parts.processes.every(({ threads }) => threads.every(({ cudaCall }) => !cudaCall));
  if (!thread.cudaCall && !isUnclaimed) return undefined;
  if (gpu && !gpu.kernel && isRecent(thread.busyAt, parts)) return undefined;
  return gpu?.kernel?.isCollective ? 'ranks' : 'gpu';
}

export const isRecent = (at: number | null, { t }: PartsLine): boolean =>
  at !== null && t - at < SAME_MOMENT_SECONDS;

/** What Linux counts for a whole process goes to those of its threads that could have done it. */
function workOf(
  one: Thread,
  parts: PartsLine,
): { computedAt: number | null; transferredAt: number | null } {
  const { process, thread } = one;
  const mayBeItsOwn = thread.sleepsIn !== 'lock' && !libraries.usesWorkers(thread.frames);
  const ifAwake = (t: number | null): number | null =>
    t !== null && mayBeItsOwn && wasAwakeAt(one, t) ? t : null;
  const isAccountedFor =
    process.isInNccl ||
    process.threads.some(
      ({ busyAt }) => busyAt !== null && busyAt > (process.busyAt ?? 0) - SAME_MOMENT_SECONDS,
    );
  const times = [
    thread.busyAt,
    !isAccountedFor && thread === process.threads[0] ? process.busyAt : null,
    ifAwake(process.childrenBusyAt),
  ];
  // Mapped files and folders are read with no count of bytes, but a disk that answers wakes the thread.
  const isServed = thread.sleepsIn === 'disk' && isRecent(thread.wokeAt, parts);
  const transfers = [
    ifAwake(process.transferredAt),
    usesSocket(one) || isServed ? thread.wokeAt : null,
  ];
  return { computedAt: latestKnown(times), transferredAt: latestKnown(transfers) };
}

const latestKnown = (times: (number | null)[]): number | null =>
  times.every((t) => t === null) ? null : latest(...times);

/** Linux does not count a socket's bytes for the process, but each arrival wakes the thread. */
function usesSocket(one: Thread): boolean {
  const { on, sleepsIn } = one.thread;
  if (sleepsIn === null) return libraries.waitByFrames(one) === 'connection';
  // An event loop polls a local socket of its own, which carries no data.
  if (on.includes('local-socket') && (sleepsIn === 'read' || sleepsIn === 'write')) return true;
  return on.includes('socket') && !on.includes('listener') && !on.includes('local-listener');
}

/** An event loop also wakes for its timers, so its waking proves no transfer. */
const mayWakeByItself = ({ thread: { sleepsIn, isTimed, frames } }: Thread): boolean =>
  sleepsIn === 'poll' && isTimed !== false && !libraries.isInSocketCall(frames);

export function classify(one: Thread, scene: Scene): Part {
  const { process, thread } = one;
  const { computedAt, transferredAt } = workOf(one, scene.parts);
  const part = (status: Status, workedAt = latest(computedAt, transferredAt)): Part => ({
    process,
    thread,
    ...status,
    place: libraries.ownFrameOf(thread.frames),
    workedAt,
  });
  if (process.isStopped) return part({ state: 'waiting', doing: 'stopped' });
  const wait = spinsForRanks(one) ? 'ranks' : (waitForGpu(one, scene) ?? waitOf(one, scene));
  // These waits spin, so their CPU time is no work.
  if (wait === 'gpu' || wait === 'ranks') return part({ state: 'waiting', doing: wait }, 0);
  const isBusy = isRecent(computedAt, scene.parts);
  if (isBusy || isRecent(transferredAt, scene.parts)) {
    const isSure = isBusy || isRecent(process.transferredAt, scene.parts) || !mayWakeByItself(one);
    if (!isSure) return part({ state: 'unknown', doing: null });
    const doing = libraries.namedWork(one) ?? (isBusy ? 'computing' : 'transferring');
    // A parent has the CPU time of its ended children, but a living one says more.
    const hasChild = scene.parts.processes.some(({ parent }) => parent === process.pid);
    if (wait !== 'child' || !hasChild) return part({ state: 'working', doing });
  }
  return part(wait ? { state: 'waiting', doing: wait } : { state: 'unknown', doing: null });
}
