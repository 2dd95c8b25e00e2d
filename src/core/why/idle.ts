/** Adds to an answer why the run is slow. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import type { Why } from './model.ts';

/** A run that is done has only this to tell. One that is stuck is told where, and not how slow. */
export function withIdleTime(why: Why | null, run: Snapshot | undefined): Why | null {
  if (!run?.activity?.idle) return why;
  const { rows: idle, ...idleTime } = run.activity.idle;
  const isStuck = !!run.stall || !!run.ranks?.holdup || run.state === 'failed';
  if (why) return { ...why, idle, idleTime: isStuck ? null : idleTime };
  if (run.state !== 'done' || !idleTime.summary) return null;
  return {
    ...{
      takenAt: null,
      summary: 'It is done.',
      chain: [],
      finding: null,
      needsForce: false,
      source: null,
    },
    ...{ places: [], ranks: null, idle, idleTime, gaps: [] },
  };
}
