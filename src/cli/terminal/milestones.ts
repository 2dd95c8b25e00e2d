import { clamp } from '../../core/clamp.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';

const PERCENT_STEP = 10;
const FIRST_REMINDER_SECONDS = 30;
const LONGEST_GAP_SECONDS = 3600;

/**
 * Picks the few snapshots worth a line in a batch job's log: a change of state, every tenth of the
 * work, and otherwise a reminder at ever longer gaps, up to an hour.
 */
export class Milestones {
  readonly #last = new Map<string, Snapshot>();

  reached(run: Snapshot): boolean {
    const last = this.#last.get(run.id);
    const same = last && notableFacts(last) === notableFacts(run);
    if (same && !hasPassedATenth(last, run) && !reminderIsDue(last, run)) return false;
    this.#last.set(run.id, run);
    return true;
  }

  forget(id: string): void {
    this.#last.delete(id);
  }
}

/** A change in any of these gets a line. */
function notableFacts(run: Snapshot): string {
  const { state, stuckBlocks, job, warnings, brokenValues, progress } = run;
  const counts = [
    brokenValues.length,
    warnings.length,
    Math.floor(Math.log2(progress?.round ?? 1)),
  ];
  return [state, !stuckBlocks, job?.reason, !job?.overrunSeconds, ...counts].join();
}

/** A command's percentage starts again when a longer count follows a shorter one. */
function hasPassedATenth(last: Snapshot, run: Snapshot): boolean {
  const [before = 0, now = 0] = [last, run].map(({ percent }) =>
    Math.floor((percent ?? 0) / PERCENT_STEP),
  );
  return now > before || (now < before && now > 0 && !!run.progress);
}

function reminderIsDue(last: Snapshot, run: Snapshot): boolean {
  const then = last.elapsedSeconds ?? 0;
  const gap = clamp(then, FIRST_REMINDER_SECONDS, LONGEST_GAP_SECONDS);
  return (run.elapsedSeconds ?? 0) - then >= gap;
}
