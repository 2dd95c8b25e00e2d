import type { ArrivalsLine, RanksLine } from '../log/ranks-schema.ts';
import { holdupOf } from '../ranks/holdup.ts';
import { latenessOf, type Lateness } from '../ranks/lateness.ts';
import { isOpen } from '../ranks/meetings.ts';
import type { RanksNow } from '../ranks/model.ts';

/** A history asks at every line, and most lines change nothing here. */
const known = new WeakMap<RanksLine, { stillSince: number | null; now: RanksNow }>();

/** Keeps a command's latest `ranks` and `arrivals` lines. */
export class RankHistory {
  line: RanksLine | null = null;
  arrivals: ArrivalsLine | null = null;
  lateness: Lateness | null = null;

  takeArrivals(line: ArrivalsLine): void {
    this.arrivals = line;
    this.lateness = latenessOf(line.ranks);
  }

  /** `stillSince` is null if the job has moved since its threads were last looked at. */
  now(stillSince: number | null): RanksNow | null {
    const { line } = this;
    if (!line?.ranks.length) return null;
    const before = known.get(line);
    if (before?.stillSince === stillSince) return before.now;
    // The writer follows all ranks while one waits in a call, whatever else moves.
    const isFollowed =
      stillSince !== null || line.ranks.some(({ communicators }) => communicators.some(isOpen));
    const ranks = line.ranks.map((rank) => ({
      ...rank,
      stillSince,
      standing: isFollowed || rank.callsSince !== null || rank.end ? rank.standing : null,
    }));
    const now = { ranks, count: line.count, holdup: holdupOf(ranks, line.count) };
    known.set(line, { stillSince, now });
    return now;
  }
}
