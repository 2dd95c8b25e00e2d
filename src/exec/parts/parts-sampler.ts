/** Samples all of a command's processes and threads. Its calls must not overlap. */
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { ProcessFacts } from '../../core/log/parts-schema.ts';
import { isBeingDebugged } from '../../system/look.ts';
import { markOf } from '../../system/process-tree.ts';
import { latestOf, monotonicSeconds, type Moment } from '../log/clock.ts';
import { describeAll, type CudaCallOf } from './describe.ts';
import { JobTree } from './job-tree.ts';
import type { Signs } from './parts-schedule.ts';
import { SampledProcess } from './sampled-process.ts';
import { callOf, sleepOf } from './sleeps.ts';

const MAX_PROCESSES = 1024;
/** Threads read in one go, before the wrapper's other work has its turn. */
const THREADS_A_TURN = 256;
/** A loop passes through many waits. One that this many samples in a row have found has settled. */
const SETTLED_SAMPLES = 3;

export class PartsSampler {
  /** The length of the latest sample's interval. */
  intervalSeconds = Infinity;
  /** A debugger had a process in that interval. */
  wasDisturbed = false;
  /** Of the processes that have ended too. */
  movedAt: number | null = null;
  signs: Pick<Signs, 'workedAt' | 'fate' | 'wait'> = { workedAt: null, fate: '', wait: '' };
  readonly #tree: JobTree;
  readonly #now: () => number;
  #processes = new Map<string, SampledProcess>();
  /** Those that the latest sample found gone. A job that is killed loses them just before its end. */
  #ended: SampledProcess[] = [];
  #previous: Moment;
  /** Those that a debugger had at the previous sample, and so for a part of this interval. */
  #debugged = new Set<number>();
  #wait = { kind: '', samples: 0, settled: '' };

  /** Create it before the command starts. `mark` is in the environment of its processes. */
  constructor(mark: string, now: () => number) {
    this.#tree = new JobTree(mark);
    this.#now = now;
    this.#previous = this.#moment();
  }

  get processes(): SampledProcess[] {
    return [...this.#processes.values()];
  }

  get sampledAt(): number {
    return this.#previous.t;
  }

  /** The age of the latest sample. */
  get ageSeconds(): number {
    return monotonicSeconds() - this.#previous.monotonic;
  }

  /** `roots` are the command's first process, and others that are known to be its own. */
  async sample(roots: number[], disturbed: number[]): Promise<void> {
    const stats = (await this.#tree.sample(roots)).slice(0, MAX_PROCESSES);
    // The command has just exited, and what is known of it must stay for its last line.
    if (stats.length === 0) return;
    const [from, to] = [this.#previous, this.#moment()];
    const known = this.#processes;
    const pairs = stats.map(
      (stat) => [stat, known.get(markOf(stat)) ?? new SampledProcess(stat, to.t)] as const,
    );
    this.#processes = new Map(pairs.map(([stat, process]) => [markOf(stat), process]));
    this.#retire([...known].flatMap(([mark, one]) => (this.#processes.has(mark) ? [] : one)));

    const debugged = new Set([
      ...disturbed,
      ...stats.filter(isBeingDebugged).map(({ pid }) => pid),
    ]);
    let threads = 0;
    for (const [stat, process] of pairs) {
      // The driver starts a child of the job to serve the debugger.
      const isSinceAttach = process.samples === 0 || this.#debugged.has(stat.pid);
      if (isSinceAttach && debugged.has(stat.parent)) debugged.add(stat.pid);
      const isDisturbed = debugged.has(stat.pid) || this.#debugged.has(stat.pid);
      process.take(stat, { from, to, isDisturbed });
      this.#takeMove(process);
      if ((threads += stat.threads) > THREADS_A_TURN) threads = await yieldToOthers(0);
    }
    this.wasDisturbed = debugged.size + this.#debugged.size > 0;
    [this.#previous, this.#debugged] = [to, debugged];
    this.intervalSeconds = to.monotonic - from.monotonic;
    this.#followDriver();
    this.signs = this.#signs();
  }

  describe(cudaCallOf: CudaCallOf): Promise<ProcessFacts[]> {
    return describeAll(this.processes, this.#moment(), cudaCallOf, true);
  }

  /** Where the processes last were, once the command has exited. */
  describeLast(): Promise<ProcessFacts[]> {
    const [all, now] = [[...this.processes, ...this.#ended], this.#moment()];
    for (const one of all) one.readPlaces(now);
    return describeAll(all, now, () => null, false);
  }

  /** Tells the samplers inside the job, which learn from it what the job's usual loop is. */
  tellOfMove(monotonic: number): void {
    for (const one of this.#processes.values()) one.tellOfMove(monotonic);
  }

  #signs(): PartsSampler['signs'] {
    const all = this.processes;
    return {
      workedAt: latestOf(
        ...all.flatMap((one) => [one.busyAt, one.transferredAt, one.childrenBusyAt]),
      ),
      fate: all
        .filter(({ isStopped, places }) => isStopped || places?.diedOf)
        .map(({ stat, isStopped }) => `${stat.pid} ${isStopped}`)
        .join(),
      wait: this.#wait.settled,
    };
  }

  #retire(ended: SampledProcess[]): void {
    for (const one of this.#ended) one.close();
    this.#ended = ended;
    const [living, gone] = [this.processes, ended].map(
      (all) => new Map(all.map((one) => [one.stat.pid, one])),
    );
    // A parent that has ended too has passed its children's CPU time on to its own.
    const heirOf = ({ stat: { parent } }: SampledProcess): SampledProcess | undefined => {
      const next = gone?.get(parent);
      return next ? heirOf(next) : living?.get(parent);
    };
    for (const one of ended) {
      one.readPlaces(this.#moment());
      this.#takeMove(one);
      heirOf(one)?.childEnded(one);
    }
  }

  #takeMove(process: SampledProcess): void {
    this.movedAt = latestOf(this.movedAt, process.timeOf(process.places?.movedAt));
  }

  /** The driving thread is the one that counts, or else the main thread of the first Python process. */
  #followDriver(): void {
    const all = this.processes;
    const countingIn = (one: SampledProcess | undefined): number | null | undefined =>
      one?.places?.threads.find(({ counts }) => counts)?.id;
    const process = all.find(countingIn) ?? all.find(({ places }) => places) ?? all[0];
    const id = countingIn(process) ?? process?.stat.pid;
    const thread = process?.threads.find((one) => one.id === id);
    if (!process || !thread || this.#debugged.has(process.stat.pid)) return;
    const call = callOf(process.stat.pid, thread.id, thread.counters.state);
    const kind = call ? sleepOf(call) : '';
    const samples = kind === this.#wait.kind ? this.#wait.samples + 1 : 1;
    this.#wait = { kind, samples, settled: samples < SETTLED_SAMPLES ? this.#wait.settled : kind };
  }

  #moment(): Moment {
    return { t: this.#now(), monotonic: monotonicSeconds() };
  }
}
