import type { Snapshot } from '../snapshot/snapshot.ts';
import { isInTrouble } from './arrangement.ts';

const PLACING = ['startedAt', 'state', 'name', 'device', 'foldedInto', 'parent'] as const;

/** Whether a change to a run can move it in the list, and is more than new figures. */
export const standsElsewhere = (before: Snapshot, now: Snapshot): boolean =>
  PLACING.some((key) => before[key] !== now[key]) ||
  isInTrouble(before) !== isInTrouble(now) ||
  before.job?.reason !== now.job?.reason;
