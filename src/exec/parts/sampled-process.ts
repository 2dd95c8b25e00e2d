/** One of the job's processes, from sample to sample: when each of its threads last did what. */
import { isOwnThread } from '../../core/log/own-threads.ts';
import type { ThreadFacts } from '../../core/log/parts-schema.ts';
import {
  BUSY_BYTES_A_SECOND,
  BUSY_CPU_SHARE,
  PARTS_SAMPLE_SECONDS,
} from '../../core/log/protocol.ts';
import type { ProcessStat } from '../../system/proc-stat.ts';
import { logTime, onLogClock, type Moment } from '../log/clock.ts';
import { PLACES_FILE, type Places } from './places-file.ts';
import { SamplerFile } from './sampler-file.ts';
import { numbersIn } from './proc-files.ts';
import {
  hasWoken,
  leastIn,
  NO_TRANSFERS,
  readCounters,
  readTransfers,
  UNUSED,
  wasBusy,
  type ThreadCounters,
  type Transfers,
} from './thread-usage.ts';

/** What happened in a longer interval may be old by its end. */
export const LONGEST_FRESH_SECONDS = 1.5 * PARTS_SAMPLE_SECONDS;

export interface SampledThread {
  id: number;
  counters: ThreadCounters;
  transfers: Transfers;
  busyAt: number | null;
  wokeAt: number | null;
  /** The first sample since which it has not run. */
  restsSince: number;
  /** In the latest interval. */
  wasBusy: boolean;
  /** What it was last found to sleep in, if it has not woken since. */
  wait: Wait | null;
}

export type Wait = Pick<ThreadFacts, 'sleepsIn' | 'isTimed' | 'on' | 'peer' | 'waitsFor'>;

/** What a thread wrote in one interval. Its `bytes` are 0 where Linux only tells that it ran. */
export interface Writes {
  thread: number;
  at: number;
  bytes: number;
  calls: number;
}

export interface Interval {
  from: Moment;
  to: Moment;
  /** Our debugger has stopped or woken the process, so what it used is no evidence. */
  isDisturbed: boolean;
}

const secondsOf = ({ from, to }: Interval): number => to.monotonic - from.monotonic;

/** When something in the interval is known to have gone on, given that it took `seconds`. */
function timeIn(interval: Interval, seconds = 0): number {
  const { from, to } = interval;
  const isFresh = secondsOf(interval) <= LONGEST_FRESH_SECONDS;
  return logTime(isFresh ? to.t : Math.min(to.t, from.t + seconds));
}

export class SampledProcess {
  stat: ProcessStat;
  readonly seenSince: number;
  /** Without our own. */
  threads: SampledThread[] = [];
  busyAt: number | null = null;
  transferredAt: number | null = null;
  childrenBusyAt: number | null = null;
  isStopped = false;
  samples = 0;
  /** In the latest interval: what its threads wrote, and whether a child of its ended. */
  writes: Writes[] = [];
  hasReaped = false;
  #allThreads = new Map<number, SampledThread>();
  #before = { ownCpuSeconds: 0, childrenSeconds: 0 };
  /** The CPU time that children had when we last saw them alive, which is no news when they end. */
  #knownChildrenSeconds = 0;
  #file: SamplerFile<Places> | null = null;
  #search = { threads: 1, at: 0, since: 0 };
  /** The times in the places file, on the log's clock as it was when each was first read. */
  #times = new Map<number, number>();

  constructor(stat: ProcessStat, t: number) {
    this.stat = stat;
    this.seenSince = logTime(t);
  }

  get places(): Places | null {
    return this.#file?.latest ?? null;
  }

  /** A time of the latest `places`, on the log's clock. */
  timeOf(monotonic: number | null | undefined): number | null {
    return this.#times.get(monotonic ?? NaN) ?? null;
  }

  isOurThread(id: number): boolean {
    const name = this.#allThreads.get(id)?.counters.name ?? '';
    return isOwnThread(name) || !!this.places?.ours.includes(id);
  }

  take(stat: ProcessStat, interval: Interval): void {
    this.hasReaped = stat.childFaults > (this.samples++ > 0 ? this.stat.childFaults : 0);
    this.stat = stat;
    this.#findPlaces(interval.to);
    this.readPlaces(interval.to);
    const ourSeconds = this.#takeThreads(interval);
    const [before, childrenSeconds] = [this.#before, stat.cpuSeconds - stat.ownCpuSeconds];
    this.#before = { ownCpuSeconds: stat.ownCpuSeconds, childrenSeconds };
    const reaped = childrenSeconds - before.childrenSeconds;
    const known = Math.min(reaped, this.#knownChildrenSeconds);
    this.#knownChildrenSeconds -= known;
    if (interval.isDisturbed) return;

    this.isStopped = stat.isStopped;
    const least = leastIn(secondsOf(interval), BUSY_CPU_SHARE);
    // This also counts threads that began and ended between two samples.
    const used = stat.ownCpuSeconds - before.ownCpuSeconds - ourSeconds;
    if (used > least) this.#noteWork(timeIn(interval, used / stat.threads));
    if (reaped - known > least) this.childrenBusyAt = timeIn(interval);
  }

  childEnded({ stat, busyAt, childrenBusyAt }: SampledProcess): void {
    this.#knownChildrenSeconds += stat.cpuSeconds;
    for (const t of [busyAt, childrenBusyAt])
      if (t !== null) this.childrenBusyAt = Math.max(t, this.childrenBusyAt ?? 0);
  }

  readPlaces(now: Moment): void {
    const places = this.#file?.read();
    if (!places) return;
    const { at, movedAt, printedAt, threads } = places;
    const times = [at, movedAt, printedAt, ...threads.map(({ hereSince }) => hereSince)];
    this.#times = new Map(
      times.flatMap((one) =>
        one == null ? [] : [[one, this.timeOf(one) ?? onLogClock(one, now)]],
      ),
    );
  }

  tellOfMove(monotonic: number): void {
    this.#file?.tell(monotonic);
  }

  close(): void {
    this.#file?.close();
    this.#file = null;
  }

  /** A sampler is a thread, so the search is repeated when one begins, and else ever more seldom. */
  #findPlaces({ monotonic }: Moment): void {
    if (this.#file?.isStillTheirs || this.stat.isZombie) return;
    const { threads } = this.stat;
    if (this.#file || threads > this.#search.threads)
      this.#search = { threads, at: 0, since: monotonic };
    // A process that is exiting has no descriptors, and its last sample is worth keeping.
    if (this.#file && numbersIn(`${this.stat.pid}/fd`).length === 0) return;
    this.close();
    if (threads === 1 || monotonic < this.#search.at) return;
    this.#file = SamplerFile.find(PLACES_FILE, this.stat.pid);
    this.#search.at = monotonic + (monotonic - this.#search.since) / 2;
  }

  /** Returns the CPU time that our own threads have used. */
  #takeThreads(interval: Interval): number {
    const { pid } = this.stat;
    const [seconds, known] = [secondsOf(interval), this.#allThreads];
    let [ourSeconds, bytes] = [0, 0];
    [this.#allThreads, this.threads, this.writes] = [new Map(), [], []];
    for (const id of this.stat.threads === 1 ? [pid] : numbersIn(`${pid}/task`)) {
      const counters = readCounters(pid, id, known.get(id)?.counters);
      if (!counters) continue;
      const thread = known.get(id) ?? newThread(id, interval.to.t);
      const before = { ...thread };
      thread.counters = counters;
      this.#allThreads.set(id, thread);
      const used = counters.cpuSeconds - before.counters.cpuSeconds;
      if (this.isOurThread(id)) {
        ourSeconds += used;
        continue;
      }
      this.threads.push(thread);
      const woke = hasWoken(before.counters, counters);
      const transfers = woke ? readTransfers(pid, id) : before.transfers;
      thread.transfers = transfers ?? before.transfers;
      if (interval.isDisturbed) continue;
      const at = timeIn(interval, counters.state === 'R' ? seconds : used);
      bytes += bytesOf(thread.transfers) - bytesOf(before.transfers);
      const written = thread.transfers.writtenBytes - before.transfers.writtenBytes;
      if (written > 0 || !transfers)
        this.writes.push({
          thread: id,
          at,
          bytes: written,
          calls: thread.transfers.writes - before.transfers.writes,
        });
      if (woke)
        [thread.wokeAt, thread.restsSince, thread.wait] = [at, logTime(interval.to.t), null];
      thread.wasBusy = wasBusy(before.counters, counters, seconds, before.wasBusy);
      if (thread.wasBusy) this.#noteWork((thread.busyAt = at));
    }
    if (bytes > leastIn(seconds, BUSY_BYTES_A_SECOND)) this.transferredAt = timeIn(interval);
    return ourSeconds;
  }

  #noteWork(t: number): void {
    this.busyAt = Math.max(t, this.busyAt ?? 0);
  }
}

const bytesOf = ({ readBytes, writtenBytes }: Transfers): number => readBytes + writtenBytes;

const newThread = (id: number, t: number): SampledThread => ({
  id,
  counters: UNUSED,
  transfers: NO_TRANSFERS,
  busyAt: null,
  wokeAt: null,
  restsSince: logTime(t),
  wasBusy: false,
  wait: null,
});
