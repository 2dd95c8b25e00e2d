/**
 * Whether the ranks that a job's row lacks will still come. Many programs open a run on some ranks
 * only, and nothing in a log tells those from ranks that are late.
 */
import { isLive } from '../verdict/state.ts';
import { LATEST_JOIN_MS, type Member } from './launches.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

export const LAST_CALL_MS = 30_000;

export interface Absence {
  /** How many are still expected. */
  awaited: number;
  /** The runs of those that are still in an earlier epoch, or came to grief in one. */
  behind: Snapshot[];
  /** When `awaited` next changes, if nothing else does. */
  until: number;
}

export const NONE_ABSENT: Absence = { awaited: 0, behind: [], until: Infinity };

export interface Standing {
  /** Each rank's latest run in the launch, up to and with this epoch. */
  latest: Member[];
  /** By our own clock. Null where a later epoch or launch has begun. */
  launchedAt: number | null;
  now: number;
}

export function absenceOf(epoch: Member[], count: number, standing: Standing): Absence {
  const { latest, launchedAt, now } = standing;
  const present = new Set(epoch);
  const behind = latest
    .filter((member) => !present.has(member) && member.run.state !== 'done')
    .map(({ run }) => run);
  const heardAt = latest.reduce((last, member) => Math.max(last, member.heardAt), -Infinity);
  const until = Math.max(
    launchedAt === null ? -Infinity : launchedAt + LATEST_JOIN_MS,
    epoch.some(({ run }) => isLive(run.state)) ? -Infinity : heardAt + LAST_CALL_MS,
  );
  const unknown = now < until ? count - epoch.length - behind.length : 0;
  const awaited = unknown + behind.filter(({ state }) => isLive(state)).length;
  return { awaited, behind, until: unknown > 0 ? until : Infinity };
}
