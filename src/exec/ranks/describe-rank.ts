/** One rank's facts, from its processes, its launches and its NCCL calls. */
import { IN_MPI, type PartsLine, type ProcessFacts } from '../../core/log/parts-schema.ts';
import {
  communicator,
  type Call,
  type Communicator,
  type RankFacts,
} from '../../core/log/ranks-schema.ts';
import { countsOf } from '../../core/ranks/meetings.ts';
import { standingOf } from '../../core/ranks/standing.ts';
import { overdueAfter } from '../../core/verdict/standstill.ts';
import { followWaits } from '../../core/waits/follow-waits.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import { logTime } from '../log/clock.ts';
import { callsMpi } from './mpi-calls.ts';
import type { KnownRank } from './rank-table.ts';

/** A younger kernel is one of many, and holds nobody up. */
const LONG_KERNEL_SECONDS = 2;
const ENDED_CALLS_WITH_LINES = 3;

export interface Description {
  facts: RankFacts;
  /** The processes along its waits. */
  chain: number[];
}

/** The rank's process first, and then its descendants, but for other ranks and theirs. */
export function familyOf(pid: number, all: ProcessFacts[]): ProcessFacts[] {
  const family = new Set(all.filter((one) => one.pid === pid));
  for (const member of family)
    for (const one of all) if (one.parent === member.pid && !one.ranks) family.add(one);
  return [...family];
}

/** Adds to a rank's process what only its being a rank tells. */
export async function markRank(
  process: ProcessFacts,
  { index, count, usesMpi }: KnownRank,
  reports: ReportTotals,
  t: number,
): Promise<void> {
  process.ranks = { indexes: [index], count };
  for (const thread of usesMpi ? process.threads : [])
    if (await callsMpi(thread, t)) thread.cudaCall ??= IN_MPI;
  process.isInNccl = reports.nccl.isStuck(process.pid);
}

/** `callsSince` is null unless its calls have stood still for long enough to be logged. */
export function describeRank(
  { pid, facts }: KnownRank,
  line: PartsLine,
  reports: ReportTotals,
  { callsSince, stillSince }: { callsSince: number | null; stillSince: number },
): Description {
  const { t } = line;
  const launches = reports.running(t).filter((one) => one.pid === pid && !one.waitsForStream);
  const own = launches.filter(({ isCollective }) => !isCollective);
  const kernel = launches.length > 0 ? { isCollective: own.length === 0, finding: null } : null;
  const gpu = reports.reportingPids(t).includes(pid) ? { kernel } : undefined;
  const family = { ...line, processes: familyOf(pid, line.processes) };
  const waits = followWaits(family, gpu, { isRank: true, since: stillSince });
  const long = own.find(({ isCopy, since }) => !isCopy && t - since >= LONG_KERNEL_SECONDS);
  return {
    chain: waits?.chain.map(({ process }) => process.pid) ?? [],
    facts: {
      ...facts,
      standing: waits && standingOf(waits),
      kernel: long
        ? {
            name: long.name,
            since: logTime(long.since),
            isOverdue: t - long.since > overdueAfter(long),
          }
        : null,
      ...callsOf(pid, reports, callsSince),
    },
  };
}

/** A line is most of a call's bytes, and is seldom needed for one that ended long ago. */
function withFewPlaces(of: Communicator): Call[] {
  const isOver = (call: Call): boolean => call.number <= (countsOf(of, call)?.[2] ?? 0);
  const old = of.calls.filter(isOver).slice(0, -ENDED_CALLS_WITH_LINES);
  return of.calls.map((call) => (old.includes(call) ? { ...call, place: null } : call));
}

/** Of calls that go on, only the rank's number in each communicator stays true. */
export function callsOf(
  pid: number,
  reports: ReportTotals,
  callsSince: number | null,
): Pick<RankFacts, 'callsSince' | 'communicators'> {
  const communicators = (reports.nccl.of(pid)?.communicators ?? []).map((one) => {
    const { id, rank, size, joins, splits, collectives, peers } = one;
    return callsSince === null
      ? communicator.parse({ id, rank, size })
      : { id, rank, size, joins, splits, collectives, peers, calls: withFewPlaces(one) };
  });
  return { callsSince, communicators };
}
