/** Times a live run by an earlier run of the same job, which has shown what is still to come. */
import type { ParsedLine } from '../log/schema.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { KERNEL_STALL_SECONDS, WAITS_TO_A_STALL } from '../verdict/limits.ts';
import { Corners, type Corner } from '../estimate/corners.ts';
import { WINDING_UP_SECONDS } from '../estimate/projection.ts';

/** When a run reached each count, on a clock that leaves out what it spent suspended. */
export class Course {
  /** Null until it has ended. */
  seconds: number | null = null;
  readonly #corners = new Corners('thin');
  #last: Corner = { t: 0, done: 0, wait: 0 };
  #suspended = 0;
  #ranBackwards = false;

  take(line: ParsedLine): void {
    if (this.seconds !== null) return;
    if (line.type === 'start') this.#last.done ||= Number(line.initial ?? 0n);
    else if (line.type === 'pause') this.#suspended += line.seconds;
    else if (line.type === 'sample') this.#reach(line.t, Number(line.done));
    else if (line.type === 'end' && line.t !== null && !this.#ranBackwards) {
      if (line.done !== null) this.#reach(line.t, Number(line.done));
      this.seconds = Math.max(this.#last.t, line.t - this.#suspended);
      this.#last.wait = this.seconds - this.#last.t;
    }
  }

  /** When it reached `done`, and how long it stood there. */
  at(done: number): Pick<Corner, 't' | 'wait'> {
    const { kept } = this.#corners;
    const index = kept.findLastIndex((corner) => corner.done <= done);
    const [before, after] = [kept[index], kept[index + 1] ?? this.#last];
    if (done >= this.#last.done) return this.#last;
    if (!before) return { t: 0, wait: 0 };
    // The count at a pause differs by a few steps from run to run.
    const slack = (after.done - before.done) / 10;
    if (done - before.done <= slack) return before;
    if (after.done - done <= slack) return after;
    const left = before.t + before.wait;
    return {
      t: left + ((after.t - left) * (done - before.done)) / (after.done - before.done),
      wait: 0,
    };
  }

  #reach(logT: number, done: number): void {
    const last = this.#last;
    if (done === last.done) return;
    this.#ranBackwards ||= done < last.done;
    const t = Math.max(last.t, logT - this.#suspended);
    last.wait = t - last.t;
    this.#corners.add(last);
    this.#last = { t, done, wait: 0 };
  }
}

/** Early on, a difference is mostly start-up. This share of the earlier run is added to both clocks. */
const SETTLING_SHARE = 0.1;
/** A run that is this much slower or faster is not doing the same work. */
const MOST_UNLIKE = 1.5;
const LEAST_SPREAD = 1.15;

/** The run with a time left from the earlier one's course, or as it was where that does not fit. */
export function timedByEarlierRun(run: Snapshot, earlier: Course): Snapshot {
  const { state, done, total, elapsedSeconds, stillSeconds, quiet, job } = run;
  const length = earlier.seconds;
  if (state !== 'running' || !length || done === null || elapsedSeconds === null) return run;
  if (quiet?.cause === 'silent' || quiet?.cause === 'suspended' || Number(done) > Number(total))
    return run;

  const still = stillSeconds ?? 0;
  const { t, wait } = earlier.at(Number(done));
  const isOverdue = still > Math.max(KERNEL_STALL_SECONDS, WAITS_TO_A_STALL * wait);
  const settling = SETTLING_SHARE * length;
  const slowdown = (Math.max(0, elapsedSeconds - still) + settling) / (t + settling);
  const unlikeness = Math.max(slowdown, 1 / slowdown);
  if (isOverdue || unlikeness > MOST_UNLIKE) return run;

  const etaSeconds = Math.max(0, (length - t) * slowdown - Math.min(still, wait * slowdown));
  const spread = LEAST_SPREAD * unlikeness;
  const overrun = etaSeconds - (job?.secondsLeft ?? Infinity);
  return {
    ...run,
    etaSeconds,
    etaLowSeconds: Math.max(0, etaSeconds / spread - WINDING_UP_SECONDS),
    etaHighSeconds: etaSeconds * spread + WINDING_UP_SECONDS,
    job: job && { ...job, overrunSeconds: overrun > 0 ? Math.ceil(overrun) : null },
  };
}
