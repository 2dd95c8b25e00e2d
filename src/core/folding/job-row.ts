/** The figures of a job's row, from those of its ranks. */
import { NO_ESTIMATE } from '../estimate/projection.ts';
import type { Some } from '../group-by.ts';
import { percentOf, toJsonCount, type JsonCount } from '../log/count.ts';
import { hasEnded, isLive, type RunState } from '../verdict/state.ts';
import { asClause } from '../words/format.ts';
import type { Absence } from './absent-ranks.ts';
import type { JobVerdict } from './job-verdict.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import type { Snapshot, Stillness } from '../snapshot/snapshot.ts';

const MAX_WARNINGS = 4;
const WORST_FIRST: RunState[] = [
  'failed',
  'lost',
  'stalled',
  'disconnected',
  'cancelling',
  'running',
  'queued',
  'cancelled',
  'done',
];

/** In trouble, else due last, else least far along. */
export function slowestFirst(a: Snapshot, b: Snapshot): number {
  const share = ({ done, total }: Snapshot): number => Number(done) / (Number(total) || 1);
  return (
    WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state) ||
    (b.etaSeconds ?? Infinity) - (a.etaSeconds ?? Infinity) ||
    (isLive(a.state) ? share(a) - share(b) : 0) ||
    (a.rank?.index ?? 0) - (b.rank?.index ?? 0)
  );
}

function sumOf(counts: (JsonCount | null)[]): bigint | null {
  return counts.includes(null)
    ? null
    : counts.reduce((sum: bigint, one) => sum + BigInt(one ?? 0), 0n);
}

/** A rank's own percentage also knows its nested loops and its fractions, which whole counts lack. */
function percentOfJob(
  group: Snapshot[],
  done: bigint,
  total: bigint | null,
  ended: boolean,
): number | null {
  const byCounts = percentOf(done, total, ended);
  const weighted = group.reduce((sum, run) => sum + (run.percent ?? 0) * Number(run.total), 0);
  const byRanks = Math.min(99, Math.floor(weighted / Number(total)) || 0);
  return byCounts === null ? null : Math.max(byCounts, byRanks);
}

/** Where no wait leads to a rank: the one that is in trouble or due last, if it differs from the rest. */
function slowestOf(ordered: Snapshot[]): Ranks['straggler'] {
  const [slowest] = ordered;
  if (!slowest || slowest.state === 'done' || slowest.state === 'cancelled') return null;
  const { id, host, state, rank, ranks } = slowest;
  const isLevel = ({ done, etaSeconds }: Snapshot): boolean =>
    state !== 'running' || (done === slowest.done && etaSeconds === slowest.etaSeconds);
  const isAsAllAre = ordered.every((run) => run.state === state && isLevel(run));
  // A log with several ranks in it has the number of its machine.
  if ((isAsAllAre && ordered.length > 1) || ranks) return null;
  return { rank: rank?.index ?? 0, id, host, state };
}

export function rowOf(id: string, verdict: JobVerdict, { awaited, behind }: Absence): Snapshot {
  const group = verdict.runs as Some<Snapshot>;
  const [first] = group;
  const ordered = [...group, ...behind].sort(slowestFirst);
  const [slowest = first] = ordered;
  // While any rank is live the job can be cancelled, whatever has become of the others.
  const { state: worst } = ordered.find((run) => isLive(run.state)) ?? slowest;
  const state = worst === 'done' && awaited > 0 ? 'running' : worst;
  const [done, total] = [sumOf(group.map((run) => run.done)), sumOf(group.map((run) => run.total))];
  const shared = <K extends keyof Snapshot>(key: K): Snapshot[K] | null =>
    group.every((run) => run[key] === first[key]) ? first[key] : null;
  const rates = (isLive(state) ? group.filter((run) => isLive(run.state)) : group).map(
    ({ rate }) => rate,
  );
  const { count, reporting, holdup, straggler } = verdict.ranks;
  const isExplained = !!holdup || (!!straggler && slowest.state === 'running');
  const ranks = {
    ...verdict.ranks,
    ...{ awaited, straggler: isExplained ? straggler : slowestOf(ordered) },
  };
  const telling = verdict.culprit ?? slowest;
  const withHoldup = (still: Stillness | null | undefined): Stillness | null =>
    still && holdup
      ? {
          ...still,
          ...{ cause: 'peers', summary: asClause(holdup.summary), place: holdup.place },
          doing: (telling.stall ?? telling.quiet)?.doing ?? still.doing,
        }
      : (still ?? null);
  // The slowest rank may be one that has failed.
  const stall = withHoldup(telling.stall ?? ordered.find((run) => run.stall)?.stall);
  const quiet = holdup ? (telling.quiet ?? ordered.find((run) => run.quiet)?.quiet) : slowest.quiet;
  const elapsed = group.flatMap(({ elapsedSeconds }) => elapsedSeconds ?? []);
  // Commands' own counts are those of the whole job, so they are not added up.
  const counting = [slowest, ...ordered].find(({ progress }) => progress);
  const {
    progress = null,
    percent,
    etaSeconds,
    etaLowSeconds,
    etaHighSeconds,
  } = counting ?? telling;
  return {
    ...telling,
    ...{ progress, etaSeconds, etaLowSeconds, etaHighSeconds },
    ...(slowest.state === 'running' && behind.length === 0 ? {} : NO_ESTIMATE),
    id,
    state,
    startedAt: first.startedAt,
    backend: shared('backend'),
    device: shared('device'),
    deviceUuid: shared('deviceUuid'),
    host: shared('host'),
    pid: null,
    done: done === null ? null : toJsonCount(done),
    total: total === null ? null : toJsonCount(total),
    percent: progress
      ? percent
      : done === null
        ? null
        : percentOfJob(
            group,
            done,
            total,
            !isLive(state) && group.every((run) => hasEnded(run.state)),
          ),
    elapsedSeconds: elapsed.length > 0 ? Math.max(...elapsed) : null,
    rate:
      rates.length === 0 || rates.includes(null)
        ? null
        : rates.reduce((sum: number, rate) => sum + (rate ?? 0), 0),
    results: {},
    // Often the first rank alone gives values, and any may have a NaN.
    values: ordered.findLast(({ rank }) => rank?.index === 0)?.values ?? slowest.values,
    brokenValues: [...new Set(group.flatMap(({ brokenValues }) => brokenValues))].slice(
      0,
      MAX_WARNINGS,
    ),
    notes:
      reporting < count
        ? [`Only ${reporting} of its ${count} ranks report, and the figures are theirs.`]
        : [],
    stall,
    quiet: stall ? null : withHoldup(quiet),
    skippedLines: 0,
    warnings: group
      .flatMap(({ rank, warnings }) => warnings.map((warning) => `Rank ${rank?.index}: ${warning}`))
      .slice(0, MAX_WARNINGS),
    canForceStop: group.some(({ canForceStop }) => canForceStop),
    parent: shared('parent'),
    command: null,
    activity: null,
    memory: group.reduce(
      (soonest, { memory }) =>
        (memory?.outInSeconds ?? Infinity) < (soonest?.outInSeconds ?? Infinity) ? memory : soonest,
      telling.memory,
    ),
    rank: null,
    foldedInto: null,
    ranks,
  };
}
