/** Runs as Prometheus metrics. */
import { Gauge, Registry } from 'prom-client';
import type { RunsUpdate } from '../core/contracts/runs-update.ts';
import { countOf } from '../core/snapshot/progress.ts';
import { fractionOf, isJobRow, type Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive, RUN_STATES } from '../core/verdict/state.ts';

/** Long enough for an alert on a lost run to be seen. */
const KEPT_AFTER_END_MS = 3_600_000;
const MAX_LABEL_LENGTH = 80;

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

const FIGURES: [
  name: string,
  help: string,
  of: (run: Snapshot) => number | string | null | undefined,
][] = [
  ['progress_ratio', 'How far along it is, from 0 to 1.', fractionOf],
  ['work_done', 'Its count, in its own unit.', (run) => countOf(run).done],
  ['work_planned', 'Its total, in its own unit.', (run) => countOf(run).total],
  ['elapsed_seconds', 'How long it has run.', (run) => run.elapsedSeconds],
  ['eta_seconds', 'How long it has left.', (run) => run.etaSeconds],
  [
    'still_seconds',
    'The age of its count’s last change.',
    (run) => (isLive(run.state) ? countOf(run).stillSeconds : null),
  ],
  [
    'stall_certain',
    'In a stall, 1 if nothing is left that could let it go on, and else 0.',
    (run) => run.stall && Number(run.stall.certain),
  ],
  [
    'waiting_seconds',
    'For how long every part of it has only waited, and not for the outside.',
    (run) => (run.stall ?? run.quiet)?.waitingSeconds,
  ],
  [
    'gpu_busy_ratio',
    'Under exec, the share of the last minute in which a kernel ran.',
    (run) => (isLive(run.state) ? run.activity?.recent?.busyShare : null),
  ],
  [
    'gpu_memory_bytes',
    'Under exec, the GPU memory that it holds, on the card where it has the least room.',
    (run) => (isLive(run.state) ? run.memory?.bytes : null),
  ],
  [
    'gpu_memory_limit_bytes',
    'The most that it could hold on that card.',
    (run) => (isLive(run.state) ? run.memory?.limitBytes : null),
  ],
  [
    'out_of_memory_seconds',
    'While its GPU memory climbs steadily, how long it has until that runs out.',
    (run) => run.memory?.outInSeconds,
  ],
  [
    'straggler_cost_ratio',
    'The share of their time that the other ranks wait for one that is late at each step.',
    (run) => (isLive(run.state) ? run.ranks?.late?.costShare : null),
  ],
  [
    'overrun_seconds',
    'By how much its ETA falls after its job’s time limit.',
    (run) => run.job?.overrunSeconds,
  ],
];

const isInTrouble = ({ state, ranks, job, memory }: Snapshot): boolean =>
  memory?.outInSeconds != null ||
  [state, ranks?.straggler?.state].some((one) => one === 'stalled' || one === 'lost') ||
  !!job?.overrunSeconds;

/** A figure that is unknown has no series. At most `maxRuns` runs have any, those in trouble first. */
export function metricsText(
  { runs, hosts, problems }: RunsUpdate,
  maxRuns: number,
): Promise<string> {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `warpwatch_${name}`, help, labelNames, registers: [registry] });
  const current = runs.filter(isCurrent);

  const byState = gauge(
    'runs',
    'Runs that are live or stopped in the last hour. Each rank is one.',
    'state',
  );
  for (const state of RUN_STATES) {
    byState.set({ state }, current.filter((run) => run.state === state && !isJobRow(run)).length);
  }
  const hostUp = gauge('host_up', 'Whether a host’s logs are being read.', 'host');
  for (const { name, state, problem } of hosts)
    hostUp.set({ host: name }, Number(state === 'connected' && !problem));
  gauge('unreadable_paths', 'Folders and logs that cannot be read.').set(problems.length);

  const urgency = (run: Snapshot): number => (isInTrouble(run) ? 0 : isLive(run.state) ? 1 : 2);
  const rows = current
    .filter(({ foldedInto }) => !foldedInto)
    .sort((a, b) => urgency(a) - urgency(b));
  const shown = rows.slice(0, maxRuns);
  gauge('runs_omitted', 'Runs that have no series of their own, being past --max-runs.').set(
    rows.length - shown.length,
  );

  const labelsOf = ({ id, name, job }: Snapshot) => ({
    run: id,
    name: name.slice(0, MAX_LABEL_LENGTH).toWellFormed(),
    slurm_job: job?.id ?? '',
  });
  const labelNames = ['run', 'name', 'slurm_job'];
  const states = gauge(
    'run_state',
    'Is 1 for its state. A job of ranks has that of its straggler too.',
    ...labelNames,
    'state',
  );
  for (const run of shown) {
    for (const state of [run.state, run.ranks?.straggler?.state ?? run.state])
      states.set({ ...labelsOf(run), state }, 1);
  }
  const values = gauge('run_value', 'The latest of each of its values.', ...labelNames, 'value');
  for (const run of shown) {
    for (const [name, value] of Object.entries(run.values))
      values.set(
        { ...labelsOf(run), value: name.slice(0, MAX_LABEL_LENGTH).toWellFormed() },
        Number(value),
      );
  }
  const stalls = gauge(
    'run_stall_seconds',
    'For how long it has been stalled, and why.',
    ...labelNames,
    'cause',
  );
  for (const run of shown) {
    if (run.stall)
      stalls.set({ ...labelsOf(run), cause: run.stall.cause ?? 'unknown' }, run.stall.seconds);
  }
  const stragglers = gauge(
    'run_straggler_rank',
    'The number of the rank that holds the others up, and why.',
    ...labelNames,
    'cause',
  );
  for (const run of shown) {
    const { straggler, holdup, late } = run.ranks ?? {};
    const cause = holdup?.cause ?? (late && late.rank === straggler?.rank ? 'late' : 'slowest');
    if (straggler) stragglers.set({ ...labelsOf(run), cause }, straggler.rank);
  }
  for (const [name, help, of] of FIGURES) {
    const figure = gauge(`run_${name}`, help, ...labelNames);
    for (const run of shown) if (of(run) != null) figure.set(labelsOf(run), Number(of(run)));
  }
  return registry.metrics();
}

function isCurrent({ state, startedAt, elapsedSeconds, isCopy }: Snapshot): boolean {
  if (isCopy) return false;
  const lastHeardAt = Date.parse(startedAt ?? '') + (elapsedSeconds ?? 0) * 1000;
  return (
    isLive(state) ||
    (state === 'lost' && !startedAt) ||
    Date.now() - lastHeardAt < KEPT_AFTER_END_MS
  );
}
