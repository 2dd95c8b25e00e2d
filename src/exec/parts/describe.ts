/** Turns the sampled processes into a `parts` line's facts, with the detail that is read only then. */
import { groupsByKey } from '../../core/group-by.ts';
import { MAX_NAME } from '../../core/log/fields.ts';
import type { ProcessFacts, ThreadFacts } from '../../core/log/parts-schema.ts';
import { maskedText } from '../../core/log/text.ts';
import { ignoresInterrupt } from '../../system/process-tree.ts';
import type { Moment } from '../log/clock.ts';
import { Descriptors, type Target } from './descriptors.ts';
import type { ThreadPlace } from './places-file.ts';
import type { SampledProcess, SampledThread, Wait } from './sampled-process.ts';
import { awaitedBy, callOf, descriptorsOf, isTimed, sleepOf } from './sleeps.ts';

/** A sampler publishes twice a second, unless a call holds the interpreter's lock. */
const STALE_PLACES_SECONDS = 2;
/** A thread that has no frames and has not woken for this long tells nothing. */
const IDLE_SECONDS = 10;
/** More than a line has room for, since which are kept is decided later. */
const MOST_THREADS_READ = 48;
const MOST_LISTED = 8;
const MAX_EXCEPTION = 500;
/** In a long list, what leads outside says most. */
const TELLING_KINDS = ['terminal', 'listener', 'socket', 'local-listener', 'pipe', 'local-socket'];

/** The CUDA call that a thread has been in for a while. */
export type CudaCallOf = (pid: number, thread: number) => string | null;

interface Context {
  now: Moment;
  cudaCallOf: CudaCallOf;
  /** Null once the processes have exited: only what was sampled before is known then. */
  descriptors: Descriptors | null;
  children: Map<number, SampledProcess[]>;
}

export async function describeAll(
  processes: SampledProcess[],
  now: Moment,
  cudaCallOf: CudaCallOf,
  areAlive: boolean,
): Promise<ProcessFacts[]> {
  const descriptors = areAlive ? new Descriptors() : null;
  const children = groupsByKey(processes, ({ stat }) => stat.parent);
  const all: ProcessFacts[] = [];
  for (const one of processes)
    all.push(await describe(one, { now, cudaCallOf, descriptors, children }));
  for (const one of all) {
    one.pipes = descriptors?.pipesOf(one.pid) ?? [];
    one.listens = descriptors?.listens(one.pid) ?? false;
  }
  return all;
}

async function describe(process: SampledProcess, context: Context): Promise<ProcessFacts> {
  const { stat, places, seenSince, busyAt, transferredAt, childrenBusyAt, isStopped } = process;
  const { now, cudaCallOf, descriptors } = context;
  const placeOf = new Map(places?.threads.map((one) => [one.id, one]));
  // However long it has slept, a thread may be what a kernel waits for.
  const awaitsGpu = !!descriptors && process.threads.some(({ id }) => cudaCallOf(stat.pid, id));
  const weightOf = (thread: SampledThread): number => {
    const place = placeOf.get(thread.id);
    if (thread.id === stat.pid) return 6;
    if (place?.counts || cudaCallOf(stat.pid, thread.id)) return 5;
    if (now.t - (thread.busyAt ?? -Infinity) < IDLE_SECONDS || thread.counters.state === 'D')
      return 4;
    if (place) return place.isDaemon && !place.frames.some(({ isOwn }) => isOwn) ? 2 : 3;
    return Number(
      process.threads.length <= MOST_LISTED ||
        now.t - (thread.wokeAt ?? -Infinity) < IDLE_SECONDS ||
        (awaitsGpu && !isInPool(stat.pid, thread)),
    );
  };
  const telling = process.threads
    .map((thread) => ({ thread, weight: weightOf(thread) }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
  const threads: ThreadFacts[] = [];
  for (const { thread } of telling.slice(0, MOST_THREADS_READ)) {
    threads.push(await describeThread(process, thread, placeOf.get(thread.id), context));
  }
  const isStale = !!descriptors && !!places && now.monotonic - places.at > STALE_PLACES_SECONDS;
  return {
    pid: stat.pid,
    parent: stat.parent,
    name: maskedText(stat.name, MAX_NAME),
    seenSince,
    alike: 0,
    busyAt,
    transferredAt,
    childrenBusyAt,
    ranks: null,
    isInNccl: false,
    listens: false,
    isStopped,
    catchesAlarm: stat.catchesAlarm,
    isBackground: !!descriptors && ignoresInterrupt(stat),
    pipes: [],
    framesFrom: isStale ? process.timeOf(places.at) : null,
    diedOf: places?.diedOf ? maskedText(places.diedOf, MAX_EXCEPTION) : null,
    threads,
  };
}

/** A pool's idle threads wait for a lock, with no time-out. */
function isInPool(pid: number, { id, counters }: SampledThread): boolean {
  const call = callOf(pid, id, counters.state);
  return call?.kind === 'lock' && !isTimed(call);
}

async function describeThread(
  process: SampledProcess,
  thread: SampledThread,
  place: ThreadPlace | undefined,
  context: Context,
): Promise<ThreadFacts> {
  const { pid, name } = process.stat;
  const { id, counters, busyAt, wokeAt, restsSince } = thread;
  // A debugger's stop is not the thread's own doing, so it keeps the wait that it had.
  if (context.descriptors && (counters.state !== 't' || process.isStopped))
    thread.wait = await waitOf(process, thread, context.descriptors, context.children);
  const { wait } = thread;
  return {
    id,
    name: labelOf(place?.name ?? (counters.name === name ? null : counters.name)),
    counts: !!place?.counts,
    isDaemon: !!place?.isDaemon,
    busyAt,
    wokeAt,
    ...(wait ?? { sleepsIn: null, isTimed: null, on: [], peer: null }),
    waitsFor: place?.waitsFor ?? wait?.waitsFor ?? null,
    cudaCall: labelOf(context.cudaCallOf(pid, id) ?? place?.cudaCall),
    frames:
      place?.frames.map((one) => ({ ...one, line: one.line ?? null, isOwn: !!one.isOwn })) ?? [],
    hereSince: place ? process.timeOf(place.hereSince) : wait && restsSince,
    usualShare: place?.usualShare == null ? null : Number(place.usualShare.toFixed(2)),
  };
}

async function waitOf(
  { stat: { pid }, threads }: SampledProcess,
  { id, counters }: SampledThread,
  descriptors: Descriptors,
  children: Context['children'],
): Promise<Wait | null> {
  const call = callOf(pid, id, counters.state);
  if (!call) return null;
  const mayHang = threads.some((one) => one.counters.state === 'D');
  const targets = (await descriptorsOf(pid, call, !mayHang))
    .map((descriptor) => descriptors.awaited(pid, descriptor))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const childPids = children.get(pid)?.map(({ stat }) => stat.pid) ?? [];
  return {
    sleepsIn: sleepOf(call),
    isTimed: isTimed(call),
    on: [...new Set(targets.map(({ kind }) => kind))].slice(0, MOST_LISTED),
    peer: labelOf(targets.find(({ peer }) => peer)?.peer),
    waitsFor: awaitedBy(
      call,
      childPids,
      threads.map((one) => one.id),
    ),
  };
}

function rankOf({ kind }: Target): number {
  const rank = TELLING_KINDS.indexOf(kind.replace(/:.*/, ''));
  return rank < 0 ? TELLING_KINDS.length : rank;
}

const labelOf = (text: string | null | undefined): string | null =>
  text ? maskedText(text, MAX_NAME) : null;
