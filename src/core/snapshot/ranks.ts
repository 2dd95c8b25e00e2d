/** A job's ranks, as a snapshot gives them. */
import type { Place } from '../log/ranks-schema.ts';
import type { Lateness } from '../ranks/lateness.ts';
import type { Holdup } from '../ranks/model.ts';
import type { RunState } from '../verdict/state.ts';

/** Each is a first and a last rank. */
type Spans = [number, number][];

export interface RankGroup {
  ranks: Spans;
  /** `holds` is for those that hold the others up. */
  role: 'holds' | 'waits' | 'works' | 'failed' | 'ended';
  /** "in all-reduce 35 at train.py:40" */
  text: string;
  waitsFor: Spans;
}

export interface RankProcess {
  rank: number;
  /** That of the run whose log tells of it. */
  id: string;
  host: string | null;
  pid: number | null;
  device: string | null;
  deviceUuid: string | null;
}

export interface Ranks {
  count: number;
  reporting: number;
  /** Of the others, how many may still come. The job is not done before they have. */
  awaited: number;
  /** The one that holds the others up, if the evidence names one. */
  straggler: { rank: number; id: string; host: string | null; state: RunState } | null;
  /** While ranks wait for others, and once one has failed. */
  holdup: {
    cause: Holdup['cause'];
    /** Those to blame, and the line of the first. */
    ranks: Spans;
    place: Place | null;
    summary: string;
    advice: string | null;
  } | null;
  /** The rank that the others wait for at each step. */
  late: (Lateness & { summary: string }) | null;
  groups: RankGroup[];
  /** Empty for more than MOST_LISTED_RANKS. */
  processes: RankProcess[];
}

export const MOST_LISTED_RANKS = 64;
