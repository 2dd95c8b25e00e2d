/** Gathers the evidence for --kill-on-stall. src/core/verdict/stopping.ts has the rules. */
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/log/text.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { dependsOnOtherRanks, LookSchedule, stopOf, type Stop } from '../core/verdict/stopping.ts';
import type { Why } from '../core/why/model.ts';

/** Longer than a writer's heartbeat, so a log that has grown by this holds all that came before. */
const CATCH_UP_SECONDS = 1.5;
/** A writer that is silent never catches up. */
const LONGEST_CATCH_UP_MS = 5000;
const POLL_MS = 100;
/** A stop that fresh evidence did not bear out is not tried again for this long. */
const RETRY_MS = 60_000;

export interface SupervisedRun {
  dir: string | null;
  snapshot(): Snapshot;
  /** What a stop would end: the ranks of a job, or else the run itself. */
  ranks(): Snapshot[];
  /** For a run that is one rank of a job. */
  readOtherRanks(): Promise<Snapshot[]>;
  /** False for a rank whose stall another rank tells of. */
  speaksFor?(run: Snapshot): boolean;
  /** Whether another rank has cancelled it, for a certain stall of their job. */
  isStoppedWithJob?(): Promise<boolean>;
  /** As plain `warpwatch why`, which attaches a debugger only where that is safe. */
  why(): Promise<Why | null>;
  /** Asks the run to stop, and kills it if it does not. */
  stop(reason: string): Promise<void>;
}

export class KillOnStall {
  /** Where the latest look found the job. */
  foundAt: string | null = null;
  readonly #run: SupervisedRun;
  readonly #warn: (message: string) => void;
  readonly #looks = new LookSchedule();
  #retryAt = -Infinity;

  constructor(run: SupervisedRun, warn: (message: string) => void) {
    this.#run = run;
    this.#warn = warn;
  }

  /** Whether it is time for `examine`. */
  isDue(ranks: Snapshot[]): boolean {
    return this.#looks.isDue(ranks) || (mayBeStopped(ranks) && performance.now() >= this.#retryAt);
  }

  /** Looks at the job, and gives the stop that is due after that, if one is. */
  async examine(): Promise<Stop | null> {
    const before = this.#run.ranks();
    // Other ranks can hold a stop off for hours, which is no reason to look each minute.
    if (this.#looks.isDue(before) || (await this.#dueStop())) await this.#look(before);
    const stop = await this.judgeAfresh();
    if (!stop && mayBeStopped(before)) this.#retryAt = performance.now() + RETRY_MS;
    return stop;
  }

  /** The stop that is due, once the logs hold all that has happened until now. */
  async judgeAfresh(): Promise<Stop | null> {
    const from = new Map(this.#run.ranks().map((run) => [run.id, run.elapsedSeconds ?? 0]));
    const isBehind = ({ id, state, elapsedSeconds }: Snapshot): boolean =>
      isLive(state) && (elapsedSeconds ?? 0) < (from.get(id) ?? 0) + CATCH_UP_SECONDS;
    const until = performance.now() + LONGEST_CATCH_UP_MS;
    while (this.#run.ranks().some(isBehind) && performance.now() < until) await sleep(POLL_MS);
    return this.#dueStop();
  }

  async #look(ranks: Snapshot[]): Promise<void> {
    this.#looks.noteLook(ranks);
    const why = await this.#run.why().catch((error: unknown) => this.#warn(messageOf(error)));
    this.foundAt = why?.summary ?? null;
  }

  async #dueStop(): Promise<Stop | null> {
    const others = dependsOnOtherRanks(this.#run.ranks()) ? await this.#run.readOtherRanks() : [];
    const stop = stopOf(this.#run.ranks(), others);
    return stop?.inSeconds === 0 ? stop : null;
  }
}

const mayBeStopped = (ranks: Snapshot[]): boolean =>
  stopOf(ranks)?.inSeconds === 0 || dependsOnOtherRanks(ranks);
