/**
 * Finds when a job last printed, without touching its streams. Python's samplers tell of lines that
 * sit in a buffer. Output that we read anyway, from a file or a relay, tells a print from a bar. For
 * the rest, Linux counts each thread's writes: those that nothing else explains went to its output.
 */
import { ignoresInterrupt } from '../../system/process-tree.ts';
import { latestOf } from '../log/clock.ts';
import { isFile, isForWriting, isTerminal, linksOf } from './descriptors.ts';
import { linkOf, readSmall } from './proc-files.ts';
import type { SampledProcess, Writes } from './sampled-process.ts';

/** We hear of a bar's redraw within this time. */
const BAR_NEWS_SECONDS = 0.5;

/** In Python, daemon threads are what redraws spinners and live displays. */
const isBackgroundThread = ({ places, stat }: SampledProcess, id: number): boolean =>
  !!places && id !== stat.pid && !places.threads.some((one) => one.id === id && !one.isDaemon);

/** Threads wake each other with one byte to a pipe, or with eight to an eventfd. */
const mayBeWakeUps = ({ bytes, calls }: Writes): boolean =>
  bytes <= 8 * calls && (bytes - calls) % 7 === 0;

const positionOf = (pid: number, descriptor: number): number =>
  Number(/^pos:\s*(\d+)/.exec(readSmall(`${pid}/fdinfo/${descriptor}`))?.[1] ?? 0);

export class Prints {
  at: number | null = null;
  readonly #commandStreams = [1, 2].map((descriptor) => linkOf(process.pid, descriptor));
  readonly #isRelayed: boolean;
  /** How far each process had written each of its other files. */
  readonly #positions = new WeakMap<SampledProcess, Map<string, number>>();
  readonly #redrewAt: (pid: number) => number | null;
  #readAt: number | null = null;
  #wroteBefore = false;
  /** Writes to the output that may yet turn out to be a bar's. */
  #unconfirmed: { pid: number; from: number; to: number; at: number }[] = [];
  #sampledAt = 0;

  /**
   * A relayed job has a terminal of ours, and we read all that it writes there. `redrewAt` says when
   * a process last told us that it drew a bar.
   */
  constructor(isRelayed: boolean, redrewAt: (pid: number) => number | null) {
    this.#isRelayed = isRelayed;
    this.#redrewAt = redrewAt;
  }

  /** The output that we read had a print at `t`. */
  noteRead(t: number): void {
    this.#readAt = t;
  }

  /** Call it after each sample. */
  take(processes: SampledProcess[], t: number): void {
    const wrote = processes.some(({ writes, hasReaped }) => writes.length > 0 || hasReaped);
    // Others may write to the same file: our own view and hooks, and a scheduler's other tasks.
    if (this.#isRelayed || wrote || this.#wroteBefore) this.at = latestOf(this.at, this.#readAt);
    [this.#readAt, this.#wroteBefore] = [null, wrote];
    for (const one of processes) {
      this.at = latestOf(this.at, one.timeOf(one.places?.printedAt));
      const writes = one.writes.filter(({ thread }) => !isBackgroundThread(one, thread));
      const at = latestOf(...writes.map(({ at }) => at));
      if (at === null || !this.#wentToOutput(one, writes)) continue;
      if (one.places)
        this.#unconfirmed.push({ pid: one.stat.pid, from: this.#sampledAt, to: t, at });
      else this.at = latestOf(this.at, at);
    }
    this.#sampledAt = t;
    this.#unconfirmed = this.#unconfirmed.filter(({ pid, from, to, at }) => {
      if (t - to < BAR_NEWS_SECONDS) return true;
      if ((this.#redrewAt(pid) ?? -Infinity) < from) this.at = latestOf(this.at, at);
      return false;
    });
  }

  #wentToOutput(process: SampledProcess, writes: Writes[]): boolean {
    const { pid } = process.stat;
    const output = [1, 2]
      .map((one) => linkOf(pid, one))
      .filter((link) => this.#isOutput(link, process));
    if (output.length === 0) return false;
    const others = linksOf(pid).filter(
      ([one, link]) => !output.includes(link) && isForWriting(pid, one),
    );
    const before = this.#positions.get(process);
    const positions = new Map(
      others.filter(([, link]) => isFile(link)).map(([one, link]) => [link, positionOf(pid, one)]),
    );
    this.#positions.set(process, positions);
    let toFiles = 0;
    for (const [link, position] of positions)
      toFiles += Math.max(0, position - (before?.get(link) ?? 0));
    // With a socket or a pipe to write to, any other thread may be sending heartbeats.
    const isInDoubt = others.some(([one, link]) => one > 2 && !isFile(link));
    const unexplained = writes
      .filter((one) => !isInDoubt || (one.thread === pid && !mayBeWakeUps(one)))
      .reduce((sum, { bytes }) => sum + bytes, 0);
    return unexplained > toFiles;
  }

  /** Whether writes to this are output that we do not read. */
  #isOutput(link: string, { stat, samples }: SampledProcess): boolean {
    // A short-lived helper's output is nobody's news, also where all output is thrown away.
    const hasLasted = samples > 1;
    if (link === '/dev/null' && !hasLasted) return false;
    if (this.#commandStreams.includes(link)) return !isFile(link);
    if (isTerminal(link)) return !this.#isRelayed;
    // A script's own redirection counts, unless it is of a helper in the background.
    return (isFile(link) || link === '/dev/null') && hasLasted && !ignoresInterrupt(stat);
  }
}
