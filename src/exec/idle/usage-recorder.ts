/** Takes the job's ticks once all its processes have told of them, and logs what they show. */
import { TICK_SECONDS } from '../../core/log/protocol.ts';
import type { Report } from '../gpu/reports.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { monotonicSeconds, onLogClock, within } from '../log/clock.ts';
import type { SampledProcess } from '../parts/sampled-process.ts';
import { systemCalls } from '../process/system-calls.ts';
import { IdleRecorder } from './idle-recorder.ts';
import { JobTicks } from './job-ticks.ts';
import { MemoryRecorder, type Holding } from './memory-recorder.ts';

/** A sampler publishes once a second. One that is later than the longest lag is done without. */
const [LAG_SECONDS, LONGEST_LAG_SECONDS] = [1.3, 60];
const SOURCE_WAIT_MS = 200;

interface Job {
  run: Pick<WrittenRun, 'append'>;
  processes(): SampledProcess[];
  /** The processes that use CUDA. */
  reporting(): number[];
  /** While this is so, its time is not counted: it is suspended, or may use the GPU unseen. */
  isUnknown(): boolean;
  /** The steps of its own count so far, and when any count or value last moved. */
  count(): { steps: number; movedAt: number | null };
  takeCounts(pid: number, counts: Record<string, number>, t: number): void;
  now(): number;
}

export class UsageRecorder {
  readonly #job: Job;
  readonly #ticks = new JobTicks();
  readonly #idle = new IdleRecorder();
  readonly #memory = new MemoryRecorder();
  #samplerThreads = new Set<number>();
  /** The next to take. */
  #tick = Math.floor(monotonicSeconds() / TICK_SECONDS);
  #count = { steps: 0, movedAt: null as number | null };
  /** Moves of the count that the ticks have not reached yet. */
  readonly #moves: { tick: number; steps: number }[] = [];

  constructor(job: Job) {
    this.#job = job;
  }

  takeReport(report: Report): void {
    this.#ticks.takeReport(report);
  }

  /** Call it twice a second. */
  poll(): void {
    this.#hastenSamplers();
    const [t, holdings] = [this.#advance(LAG_SECONDS), this.#holdings()];
    this.#job.run.append([
      ...this.#idle.due(t, 'routine'),
      ...this.#memory.due(this.#job.now(), holdings, this.#idle.mayBeStarting),
    ]);
  }

  /** For `why`, and after the command's exit. */
  async logNow(occasion: 'asked' | 'last'): Promise<void> {
    const t = this.#advance(occasion === 'last' ? 0 : LAG_SECONDS);
    await within(SOURCE_WAIT_MS, this.#idle.texts.settled);
    this.#job.run.append(this.#idle.due(t, occasion));
  }

  /** Returns the time that it has got to, on the log's clock. */
  #advance(lagSeconds: number): number {
    const [job, monotonic] = [this.#job, monotonicSeconds()];
    const tickAt = (ago: number): number => Math.floor((monotonic - ago) / TICK_SECONDS);
    const processes = job.processes();
    const sampled = processes.filter(({ places }) => places).map(({ stat }) => stat.pid);
    const parents = new Map(processes.map(({ stat }) => [stat.pid, stat.parent]));
    this.#ticks.read(sampled, job.reporting(), parents, this.#tick, this.#idle.isRoughEnough);
    for (const [pid, { unsent }] of this.#ticks.pythons)
      if (Object.keys(unsent.counts).length > 0)
        job.takeCounts(pid, unsent.counts, job.now() - (monotonic - unsent.at));

    const { steps, movedAt } = job.count();
    if (movedAt !== null && movedAt !== this.#count.movedAt) {
      const tick = tickAt(job.now() - movedAt);
      this.#moves.push({ tick, steps: Math.max(0, steps - this.#count.steps) });
      this.#count = { steps, movedAt };
    }

    const isUnknown = job.isUnknown();
    const told =
      lagSeconds > 0 && !isUnknown ? this.#ticks.toldUntil(tickAt(2 * lagSeconds)) : Infinity;
    const until = Math.max(tickAt(LONGEST_LAG_SECONDS), Math.min(told, tickAt(lagSeconds)));
    // The wrapper itself may have been suspended for days.
    this.#tick = Math.max(this.#tick, tickAt(2 * LONGEST_LAG_SECONDS));
    for (; this.#tick <= until; this.#tick++) {
      const { parts, hasLaunched } = this.#ticks.take(this.#tick, this.#idle.texts.textOf);
      const move = (this.#moves[0]?.tick ?? Infinity) <= this.#tick ? this.#moves.shift() : null;
      const counted = { hasMoved: !!move, steps: move?.steps ?? 0 };
      this.#idle.take(this.#tick, { parts: isUnknown ? [] : parts, hasLaunched, ...counted });
    }
    return onLogClock(this.#tick * TICK_SECONDS, { t: job.now(), monotonic });
  }

  /** Python cannot make this system call by itself. */
  #hastenSamplers(): void {
    const threads = this.#job.processes().flatMap(({ places }) => places?.ours ?? []);
    for (const id of threads)
      if (id > 0 && !this.#samplerThreads.has(id)) systemCalls()?.wakePromptly(id);
    this.#samplerThreads = new Set(threads);
  }

  #holdings(): Holding[] {
    return [...this.#ticks.gpus].flatMap(([pid, { memory, isGone }]) =>
      (isGone ? [] : memory).map((card) => ({
        ...card,
        capBytes: this.#ticks.pythons.get(pid)?.capOn(card.cardBytes) ?? null,
      })),
    );
  }
}
