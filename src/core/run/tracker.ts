import { NO_ESTIMATE, type Estimate } from '../estimate/eta.ts';
import { hintFor } from '../gpu/cuda-errors.ts';
import { jobOf, rankOf, type JobStatus } from '../jobs/job.ts';
import { percentOf, toJsonCount } from '../log/count.ts';
import { LOG_FORMAT } from '../log/protocol.ts';
import type { Line, ParsedLine } from '../log/schema.ts';
import { unfinishedBlocks } from '../snapshot/blocks.ts';
import { idIn, type Snapshot } from '../snapshot/snapshot.ts';
import { isLive, type RunState } from '../verdict/state.ts';
import { formatCount } from '../words/format.ts';
import { activityOf } from './activity.ts';
import { Motion } from './motion.ts';

/** What a log cannot say of itself. */
export interface Observation {
  lost: boolean;
  cancelRequested: boolean;
  canForceStop: boolean;
  /** The link to the log's machine is down. */
  disconnected?: boolean;
  place?: string | null;
  schedule?: JobStatus | null;
}

/** For a log that is read as a recording. */
export const UNOBSERVED: Observation = { lost: false, cancelRequested: false, canForceStop: false };

const MAX_NOTES = 8;
const MAX_RESULTS = 64;
const RAN_BACKWARDS = 'The count ran backwards in this log. The latest one is shown.';

/** Folds a log's lines into the run's present state. */
export class RunTracker {
  readonly id: string;
  start: Line<'start'> | null = null;
  end: Line<'end'> | null = null;
  /** Why this file is not a run that we can show. */
  problem: string | null = null;
  t = 0;
  done = 0n;
  total: bigint | null = null;
  /** Ticks are being missed, so the count is unknown. */
  unseen = false;
  blocks: Line<'blocks'> | null = null;
  /** Dropped at the end: ten thousand ended runs stay in memory. */
  motion: Motion | null = null;

  #phase: string | null = null;
  #device: Line<'device'> | null = null;
  #activity: Line<'activity'> | null = null;
  #kernels: Line<'kernels'> | null = null;
  #cancelSeen = false;
  #sampled = false;
  #ranBackwards = false;
  #skippedLines = 0;
  readonly #notes = new Set<string>();
  readonly #results = new Map<string, number | string | null>();

  constructor(id: string) {
    this.id = id;
  }

  take(line: ParsedLine): void {
    if (this.problem || this.end || line.type === 'ignored') return;
    if (!this.start) return this.#takeFirst(line);
    switch (line.type) {
      case 'sample':
        return this.#advance(line.t, line.done);
      case 'end':
        if (line.done !== null) this.#advance(line.t ?? this.t, line.done);
        this.t = Math.max(this.t, line.t ?? 0);
        this.end = line;
        this.motion = null;
        return;
      case 'device':
        this.#device = line;
        return;
      case 'total':
        this.total = line.total;
        return;
      case 'phase':
        this.#phase = line.name;
        return this.motion?.beginPhase();
      case 'blocks':
        this.blocks = line;
        return;
      case 'activity':
        this.#activity = line;
        this.unseen = line.unseen !== null;
        this.t = Math.max(this.t, line.t);
        return;
      case 'kernels':
        this.#kernels = line;
        return;
      case 'cancel':
        this.#cancelSeen = true;
        return;
      case 'blind':
        this.unseen = true;
        return this.#note(line.message);
      case 'note':
        return this.#note(line.message);
      case 'result':
        if (this.#results.size < MAX_RESULTS || this.#results.has(line.name)) {
          this.#results.set(line.name, line.value);
        }
        return;
      case 'pause':
        return this.motion?.pause();
      case 'start':
      case 'broken':
        this.#skippedLines++;
    }
  }

  /** Heartbeats, and no progress for much longer than usual. A command may be busy on the CPU. */
  get stalled(): boolean {
    return !this.unseen && !this.#activity && (this.motion?.isStalled(this.total) ?? false);
  }

  snapshot(seen: Observation): Snapshot {
    const { start, end, total, motion, blocks } = this;
    const state = this.#state(seen);
    // A run that ended without ever giving a count did not get as far as counting.
    const began = start !== null && (this.#sampled || !end);
    const counted = began && !this.unseen;
    const estimate = counted ? this.#estimate(state) : NO_ESTIMATE;
    const { env = null, host = null, startedAt = null } = start ?? {};
    const schedule = seen.schedule ?? null;
    return {
      id: this.id,
      name: start?.name ?? this.id,
      state,
      backend: this.#device?.backend ?? start?.backend ?? null,
      device: this.#device?.name ?? null,
      deviceUuid: this.#device?.uuid ?? null,
      host,
      pid: start?.pid ?? null,
      startedAt,
      unit: start?.unit ?? null,
      phase: this.#phase,
      done: counted ? toJsonCount(this.done) : null,
      total: total === null ? null : toJsonCount(total),
      percent: counted ? percentOf(this.done, total, end !== null) : null,
      elapsedSeconds: began || this.t > 0 ? this.t : null,
      ...estimate,
      stillSeconds:
        counted && motion && state !== 'disconnected'
          ? Math.round((this.t - motion.changedAt) * 1000) / 1000
          : null,
      stuckBlocks: blocks?.done === this.done && this.stalled ? unfinishedBlocks(blocks) : null,
      error: end?.error ? { ...end.error, hint: hintFor(end.error) } : null,
      results: Object.fromEntries(this.#results),
      notes: [
        ...this.#notes,
        ...(this.#ranBackwards ? [RAN_BACKWARDS] : []),
        ...(counted ? this.#countNotes(total) : []),
      ],
      skippedLines: this.#skippedLines,
      canForceStop: !end && seen.canForceStop,
      parent: start?.parent ? idIn(seen.place ?? null, start.parent) : null,
      activity:
        this.#activity &&
        activityOf(this.#activity, this.#kernels, {
          t: this.t,
          outcome: end?.outcome ?? null,
          live: isLive(state) && state !== 'disconnected',
        }),
      place: seen.place ?? null,
      job: jobOf(env, { schedule, startedAt, t: this.t, state, etaSeconds: estimate.etaSeconds }),
      rank: rankOf(env, host),
      foldedInto: null,
      ranks: null,
    };
  }

  #takeFirst(line: ParsedLine): void {
    if (line.type !== 'start') {
      this.problem = 'It is not a Warpwatch run log: it does not begin with a start line.';
    } else if (line.format > LOG_FORMAT) {
      this.problem = `It is in log format ${line.format}, and this version reads format ${LOG_FORMAT}. Update Warpwatch to open it.`;
    } else {
      this.start = line;
      this.total = line.total;
      this.done = line.initial ?? 0n;
      this.motion = new Motion(this.done);
    }
  }

  #advance(t: number, done: bigint): void {
    this.t = Math.max(this.t, t);
    this.#ranBackwards ||= done < this.done;
    this.done = done;
    this.#sampled = true;
    this.motion?.sample(this.t, done);
  }

  #note(message: string): void {
    if (this.#notes.size < MAX_NOTES) this.#notes.add(message);
  }

  #state(seen: Observation): RunState {
    if (this.end) return this.end.outcome;
    if (seen.lost) return 'lost';
    if (seen.disconnected) return 'disconnected';
    if (seen.cancelRequested || this.#cancelSeen) return 'cancelling';
    if (!this.start) return 'queued';
    return this.stalled ? 'stalled' : 'running';
  }

  #estimate(state: RunState): Estimate {
    if (state === 'running') return this.motion?.estimate(this.total) ?? NO_ESTIMATE;
    const gained = Number(this.done - (this.start?.initial ?? 0n));
    const known = this.end && this.t > 0 && !this.#ranBackwards;
    return { ...NO_ESTIMATE, rate: known ? gained / this.t : null };
  }

  #countNotes(total: bigint | null): string[] {
    if (total === null) return [];
    const counts = `${formatCount(this.done)} of ${formatCount(total)}`;
    if (this.done > total) return [`More was counted than the total: ${counts}.`];
    if (this.done < total && this.end?.outcome === 'done') return [`It ended early, at ${counts}.`];
    return [];
  }
}
