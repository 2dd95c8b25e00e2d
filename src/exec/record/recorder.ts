import type { NewLine } from '../../core/log/schema.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import type { WhyResponder } from '../control/why-responder.ts';
import type { ProgramProgress } from '../count/program-progress.ts';
import type { CudaProcesses } from '../gpu/cuda-processes.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { latestOf } from '../log/clock.ts';
import type { RanksRecorder } from '../ranks/ranks-recorder.ts';
import { endLines, outcomeOf, type Ending } from './end-lines.ts';
import type { JobSampler } from './job-sampler.ts';
import { LastChange } from './last-change.ts';
import type { JobSigns, PartsRecorder } from '../parts/parts-recorder.ts';
import { LogSchedule, type BarOf, type JobFacts } from './log-schedule.ts';

export type HowItEnded = Omit<Ending, 't' | 'done' | 'failures'>;

interface Sources {
  cuda: CudaProcesses;
  sampler: JobSampler;
  progress: ProgramProgress;
  parts: PartsRecorder;
  ranks: RanksRecorder;
  why: WhyResponder;
}

/** Writes what is known of a command into its log. */
export class Recorder {
  readonly #run: WrittenRun;
  readonly #schedule: LogSchedule;
  readonly #sources: Sources;
  /** Of the count that the log holds: the program's own, or else that of its launches. */
  readonly #counted = new LastChange();
  /** Of any count or value, but not of launches. */
  readonly #moved = new LastChange();
  #suspendedSince: number | null = null;
  /** The run inside that is stalled, and when it was first seen so. */
  #stalled: { id: string; at: number; since: number } | null = null;
  #stalledRun: JobFacts['stalledRun'] = null;

  constructor(run: WrittenRun, stallAfter: number | null, sources: Sources) {
    this.#run = run;
    this.#schedule = new LogSchedule(stallAfter);
    this.#sources = sources;
  }

  get times(): ReturnType<JobSigns['times']> {
    return {
      countedAt: this.#counted.at ?? 0,
      movedAt: latestOf(this.#moved.at, this.#sources.sampler.sdkRuns.movedAt),
      neededSince: this.#stalled?.at ?? null,
    };
  }

  /** Appends the lines that are due. Returns the kernels' runs that are live or have just ended. */
  record(t: number, ending?: HowItEnded): Snapshot[] {
    const { cuda, sampler, progress, parts, ranks, why } = this.#sources;
    const last = ending ? this.#end(t, ending) : [];
    const live = cuda.kernels.runs().map((run) => run.snapshot());
    const barOf: BarOf = (launch) => ({
      ...cuda.kernels.barOf(launch),
      rank: ranks.indexOf(launch.pid),
      ticks: sampler.sdkRuns.hasCountedSince(launch.since),
    });
    const blocks = live.reduce((sum, { done }) => sum + Number(done), 0);
    this.#counted.take(progress.done ?? cuda.reports.totals()?.finished ?? 0, t);
    this.#moved.take(progress.moves + blocks, t);
    // One suspended rank holds up the others, which is more than a pause.
    const anyWaits = cuda.reports.reportingPids(t).some((pid) => cuda.reports.nccl.isStuck(pid));
    this.#suspendedSince = parts.isSuspended && !anyWaits ? (this.#suspendedSince ?? t) : null;
    const sampled = sampler.facts(t, live);
    const facts = {
      ...sampled,
      stalledRun: this.#onceMovesAreLogged(sampled.stalledRun, t),
      ...(this.#suspendedSince !== null && {
        host: 'suspended' as const,
        hostSince: this.#suspendedSince,
      }),
      isDisturbed: why.isDisturbing,
      ownCount: progress.printedDone,
    };
    this.#run.append([
      ...progress.due(t, !!ending),
      ...this.#schedule.due(t, cuda.reports, facts, barOf, !!ending),
      ...sampler.sensors.lines.splice(0),
      ...last,
    ]);
    return [...cuda.kernels.takeEnded(), ...live];
  }

  /** A stalled run counts only if nothing else has moved, so the log must first say when anything did. */
  #onceMovesAreLogged(run: JobFacts['stalledRun'], t: number): JobFacts['stalledRun'] {
    if (run?.id !== this.#stalled?.id)
      this.#stalled = run ? { id: run.id, at: t, since: run.since } : null;
    const { at = -Infinity, since = 0 } = this.#stalled ?? {};
    // The run's snapshot ages between reads of its log, which would move its `since` to and fro.
    if (this.#sources.parts.loggedAt >= at) this.#stalledRun = run && { ...run, since };
    return this.#stalledRun;
  }

  /** Ends the kernels' runs, and returns the command's last lines. */
  #end(t: number, ending: HowItEnded): NewLine[] {
    const { cuda, progress } = this.#sources;
    if (cuda.reports.pids.length > 0)
      cuda.unseen('processes that use CUDA were left running, and are no longer followed');
    cuda.kernels.abandon(outcomeOf(ending) === 'cancelled' ? 'cancelled' : 'failed');
    const { printedDone = cuda.reports.totals()?.finished } = progress;
    const done = printedDone ?? 0;
    return endLines({ ...ending, t, done, failures: cuda.reports.table().failures });
  }
}
