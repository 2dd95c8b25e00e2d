/** A job's ranks, and what holds them up. docs/ranks.md explains the model. */
import type { Call, Communicator, Place, RankFacts } from '../log/ranks-schema.ts';
import type { Some } from '../group-by.ts';
import { isWork } from '../waits/model.ts';

/** One rank, from whichever log tells of it. All ranks' times are on one clock. */
export interface SeenRank extends RankFacts {
  /** Since when its count has stood still. Null while it moves. */
  stillSince: number | null;
}

/** A rank in a call that has begun and has not ended. */
export interface Meeting {
  rank: SeenRank;
  communicator: Communicator;
  /** Null if the log no longer holds it. */
  call: Call | null;
  /** Ranks that wait for the same ones share this object. */
  absence: Absence;
}

export interface Absence {
  absent: Absentee[];
  /** Some of the communicator's ranks cannot be seen, or their counts are not known. */
  hasUnseen: boolean;
}

export interface Absentee {
  rank: SeenRank;
  /** It has made the call, and its GPU has not got there. */
  isQueued: boolean;
}

/** Ranks that made one call, where others made another. */
export interface Side {
  ranks: Some<SeenRank>;
  call: Call;
  place: Place | null;
}

interface Common {
  /** Those that hold the job up, the likeliest first. Empty if the evidence names nobody. */
  culprits: SeenRank[];
  /** Those that wait for other ranks, and the first of their calls if NCCL's record has it. */
  waiters: Map<SeenRank, Meeting | null>;
  /** Only their places suggest that they wait. */
  isInferred: boolean;
  /** They will never go on, unless the program gives up on its call. */
  isHopeless: boolean;
  /** When the first of them gave up, if one has. */
  until?: number;
}

export type Holdup = Common &
  (
    | { cause: 'absent' | 'died'; direct: SeenRank[] }
    | { cause: 'mismatch'; sides: Side[] }
    | { cause: 'circle'; circle: Meeting[] }
    | { cause: 'transfer' | 'unseen'; direct: SeenRank[] }
    | { cause: 'apart'; groups: Some<SeenRank>[] }
  );

export interface RanksNow {
  ranks: SeenRank[];
  /** Of the whole job, also those that cannot be seen. */
  count: number;
  holdup: Holdup | null;
}

export const byIndex = (a: SeenRank, b: SeenRank): number => a.index - b.index;

/** The end of its own waits works. */
export const isAtWork = ({ standing }: SeenRank): boolean => isWork(standing?.doing);

export const keyOfPlace = (place?: { file: string | null; line: number | null } | null): string =>
  place ? `${place.file}:${place.line}` : '';

/** Since when it has waited, or stood still. */
export function sinceOf({ callsSince, kernel, standing, stillSince }: SeenRank): number | null {
  // A loop that polls never stays at one instruction.
  const arrivedAt = standing?.doing === 'polling' ? null : standing?.since;
  const still = stillSince === null ? null : Math.max(stillSince, arrivedAt ?? 0);
  return callsSince ?? kernel?.since ?? still;
}

/** The line to look at first. */
export function placeOfCulprit(holdup: Holdup): Place | null {
  const [first] = holdup.culprits;
  const call = holdup.cause === 'mismatch' ? holdup.sides[0]?.place : null;
  return call ?? first?.end?.place ?? first?.standing?.place ?? null;
}
