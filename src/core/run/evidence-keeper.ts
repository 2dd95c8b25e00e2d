import { rankOf } from '../jobs/job.ts';
import { countsLaunches, type ActivityLine } from '../log/activity-schema.ts';
import type { PartsLine } from '../log/parts-schema.ts';
import type { Line } from '../log/schema.ts';
import type { Evidence } from '../verdict/evidence.ts';
import { hostOf } from '../verdict/host.ts';
import { kernelsOf } from '../verdict/kernels.ts';
import { isPreparing } from '../waits/preparing.ts';
import { Motion } from './motion.ts';
import { Moves } from './moves.ts';
import { PartHistory } from './part-history.ts';
import type { RankHistory } from './rank-history.ts';

/** What the tracker knows of the count, and the reader of the writer. */
export type Circumstances = Pick<
  Evidence,
  't' | 'unseen' | 'silentSeconds' | 'isBusy' | 'isSuspended'
> & { done: bigint; total: bigint | null; ranks: RankHistory | null };

/** Gathers a live run's evidence for its verdict. */
export class EvidenceKeeper {
  readonly motion: Motion;
  readonly sightings = new PartHistory();
  private readonly moves = new Moves();
  private readonly start: Line<'start'>;
  private readonly isRank: boolean;
  private flight: Line<'flight'> | null = null;
  private hold: Line<'hold'> | null = null;
  private activity: ActivityLine | null = null;
  private bar: Line<'progress'> | null = null;
  private launchedAt = 0;
  private barMovedAt = 0;

  /** A thawed one is made with no start line, and then given its fields. */
  constructor(start = {} as Line<'start'>) {
    this.start = start;
    this.isRank = !!start.env && (rankOf(start.env, start.host)?.count ?? 1) > 1;
    this.motion = new Motion(start.initial ?? 0n, !!start.tellsOfFlights);
  }

  /** When the count stopped. A command's steady bar stands for its count, whatever it launches. */
  get stillSince(): number {
    const { barMovedAt, motion } = this;
    return this.bar?.bar && this.moves.isSteady
      ? barMovedAt
      : Math.max(barMovedAt, motion.changedAt);
  }

  sample(t: number, done: bigint, fraction: number): void {
    if (this.hold?.name) this.#excuse(t);
    const gain = this.motion.sample(t, done, fraction);
    if (gain !== 0 && !this.countsLaunches) this.moves.move(this.motion.awakeAt(t), gain);
  }

  /** The wait so far has a reason. */
  #excuse(t: number): void {
    this.motion.excuse(t);
    this.moves.excuse(this.motion.awakeAt(t));
  }

  /** A value or a nested run has moved. */
  takeMove(t: number): void {
    this.motion.excuse(t);
    this.moves.move(this.motion.awakeAt(t));
  }

  take(line: Line<'phase' | 'activity' | 'flight' | 'hold' | 'progress' | 'look'>): void {
    switch (line.type) {
      case 'phase':
        this.motion.beginPhase(line.t);
        return this.moves.begin(this.motion.awakeAt(line.t));
      case 'activity':
        return this.#takeActivity(line);
      case 'flight':
        this.flight = line;
        return this.motion.takeFlight(line);
      case 'hold':
        this.hold = line;
        return this.#excuse(line.t);
      case 'progress':
        // A printed count is in the samples too, and an SDK's run is judged in its own log.
        if (line.source === 'printed' || line.source === 'run') this.bar = null;
        else this.#takeBar(line);
        return;
      case 'look':
        this.sightings.look = line;
        return;
    }
  }

  /** Returns whether the job is at something that it does once. */
  takeParts(line: PartsLine, now: Circumstances): boolean {
    this.moves.takeParts(this.motion.awakeAt(line.t), line);
    const evidence = this.evidence(now);
    const { gpu } = kernelsOf(evidence);
    const host = hostOf({ ...evidence, sightings: { ...this.sightings, parts: line } }, gpu);
    this.sightings.take(line, host?.isDetailed ? host.waits : null, gpu);
    const prepares = isPreparing(host?.waits);
    if (prepares && line.t > this.motion.changedAt) this.motion.setWaitAside();
    return prepares;
  }

  /** A history asks for this at every line, so it spreads no objects: that is 30 times slower. */
  evidence(now: Circumstances): Evidence {
    const { motion, moves, flight } = this;
    const isInKernel = !this.start.tellsOfFlights || (flight?.since ?? null) !== null;
    const clocks = motion.clocks(now.total, isInKernel, flight?.inner);
    clocks.countStillSeconds = moves.stillSeconds(motion.awakeNow);
    clocks.longWaitSeconds = Math.max(clocks.longWaitSeconds, moves.longWaitSeconds);
    const count = this.countsLaunches ? this.bar?.bar && this.bar : now;
    const isCounting = !!count && (count.total === null || (count.done ?? 0) < count.total);
    const stillSince = Math.max(0, now.t - clocks.countStillSeconds);
    // A `ranks` line that would say the same as the last is not written beside a `parts` line.
    const lookedAt = Math.max(now.ranks?.line?.t ?? 0, this.sightings.parts?.t ?? 0);
    const ranks = now.ranks?.now(lookedAt >= stillSince ? Math.round(stillSince) : null) ?? null;
    return {
      t: now.t,
      clocks,
      isCounting,
      isSteady: isCounting && moves.isSteady,
      hasCounted: now.done > 0n,
      isRank: this.isRank || !!ranks,
      ranks,
      start: this.start,
      flight,
      hold: this.hold,
      activity: this.activity,
      launchedAt: this.launchedAt,
      movedAt: Math.max(motion.changedAt, motion.excusedAt, this.sightings.parts?.movedAt ?? 0),
      sightings: this.sightings,
      unseen: now.unseen,
      silentSeconds: now.silentSeconds,
      isBusy: now.isBusy,
      isSuspended: now.isSuspended,
    };
  }

  private get countsLaunches(): boolean {
    return countsLaunches(this.activity, this.start.unit);
  }

  #takeActivity(line: ActivityLine): void {
    const before = this.activity;
    this.activity = line;
    // Samples that came before a command's first activity line were of launches.
    if (!before && this.countsLaunches) this.moves.begin(0);
    if (before?.host === 'suspended') this.#excuse(line.t);
    // A command that has only now got as far as launching has not been still.
    if (before?.launched === 0 && line.launched > 0) this.#excuse(line.t);
    if (before && (line.launched > before.launched || line.copiedBytes > before.copiedBytes))
      this.launchedAt = line.t;
  }

  #takeBar(line: Line<'progress'>): void {
    const before = this.bar;
    this.bar = line;
    const t = this.motion.awakeAt(line.t);
    const isNew = line.bar !== before?.bar;
    const gain = (line.done ?? 0) - (isNew ? 0 : (before?.done ?? 0));
    if (isNew) this.moves.begin(t);
    if (gain !== 0) this.moves.move(t, gain);
    if (!isNew && gain === 0) return;
    this.motion.excuse(line.t);
    this.barMovedAt = line.t;
  }
}
