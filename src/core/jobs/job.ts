/** Which scheduler's job, and which of its ranks, a run belongs to. */
import { isLive, type RunState } from '../verdict/state.ts';

export type JobVariables = Partial<Record<string, string | null>>;

export interface Job {
  scheduler: 'slurm';
  id: string;
  cluster: string | null;
  arrayId: string | null;
  arrayTask: number | null;
  /** The scheduler's own word, such as TIMEOUT, and what that means for a run that did not finish. */
  state: string | null;
  reason: string | null;
  secondsLeft: number | null;
  /** By how much the ETA falls after the time limit; null if it does not. */
  overrunSeconds: number | null;
}

export interface Rank {
  index: number;
  count: number;
  /** The same text for all ranks that were started together. */
  launch: string;
}

/** What the scheduler has said of a job. `secondsLeft` is Infinity where there is no limit. */
export interface JobStatus {
  state: string;
  secondsLeft: number | null;
}

/**
 * The innermost comes first: torchrun may run under mpirun, and either under srun. torchrun's count
 * of restarts is no part of a launch's identity, since each node keeps its own.
 */
const RANK_VARIABLES = [
  ['RANK', 'WORLD_SIZE', ['MASTER_ADDR', 'MASTER_PORT']],
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE', ['PMIX_NAMESPACE']],
  ['PMI_RANK', 'PMI_SIZE', []],
  ['SLURM_PROCID', 'SLURM_STEP_NUM_TASKS', ['SLURM_STEP_ID']],
] as const;

const REASONS = new Map([
  ['TIMEOUT', 'time limit'],
  ['DEADLINE', 'deadline'],
  ['OUT_OF_MEMORY', 'out of memory'],
  ['CANCELLED', 'cancelled'],
  ['PREEMPTED', 'preempted'],
  ['NODE_FAIL', 'node failure'],
  ['BOOT_FAIL', 'node failure'],
  ['FAILED', 'failed'],
  ['SUSPENDED', 'suspended'],
  ['REQUEUED', 'requeued'],
]);

const digits = (text?: string | null): string | null =>
  /^\d{1,12}$/.test(text ?? '') ? (text ?? null) : null;
const whole = (text?: string | null): number | null =>
  digits(text) === null ? null : Number(text);

export const jobIdOf = (env: JobVariables | null): string | null => digits(env?.SLURM_JOB_ID);

interface Numbered {
  index: number;
  count: number;
  identity: readonly string[];
  /** 0 for the launcher that is nearest to a program. */
  distance: number;
}

function byVariables(env: JobVariables): Numbered | null {
  for (const [distance, [indexName, countName, identity]] of RANK_VARIABLES.entries()) {
    const [index, count] = [whole(env[indexName]), whole(env[countName])];
    // `srun --mpi=pmi2` sets both, and only its own variables tell one step from another.
    const isSruns =
      indexName === 'PMI_RANK' &&
      index === whole(env.SLURM_PROCID) &&
      count === whole(env.SLURM_STEP_NUM_TASKS);
    if (!isSruns && index !== null && count !== null && index < count && count > 1)
      return { index, count, identity, distance };
  }
  return null;
}

/** Lightning's own launcher gives a rank's machine, and its number there. `outer` started that. */
function byMachine(env: JobVariables, outer: Numbered | null): Numbered | null {
  const [local, node, count] = [whole(env.LOCAL_RANK), whole(env.NODE_RANK), whole(env.WORLD_SIZE)];
  if (local === null || node === null || count === null || count < 2) return null;
  if (outer && (outer.distance === 0 || outer.count === count)) return null;
  const perNode = whole(env.LOCAL_WORLD_SIZE) ?? (outer ? count / outer.count : NaN);
  const index = node === 0 ? local : node * perNode + local;
  const identity = RANK_VARIABLES[0][2];
  return Number.isInteger(index) && index < count ? { index, count, identity, distance: 0 } : null;
}

function innermostRank(env: JobVariables | null): Numbered | null {
  const outer = env && byVariables(env);
  return (env && byMachine(env, outer)) ?? outer;
}

/** How far out the launcher is that numbers this process. Infinite if none does. */
export const launcherDistanceOf = (env: JobVariables): number =>
  innermostRank(env)?.distance ?? Infinity;

const NODE_PREFIX = 'nodes/';

/** Under torchrun or DeepSpeed: the number of this machine, among those of its job. */
export function nodeOf(env: JobVariables, host: string | null): Rank | null {
  const index = whole(env.GROUP_RANK ?? env.CROSS_RANK);
  const count = whole(env.GROUP_WORLD_SIZE ?? env.CROSS_SIZE) ?? 0;
  const launch = rankOf(env, host)?.launch;
  return launch && index !== null && count > 1
    ? { index, count, launch: NODE_PREFIX + launch }
    : null;
}

/** Such commands differ in their arguments, and so in their names. */
export const isStartedByHand = ({ launch }: Rank): boolean => launch.startsWith(NODE_PREFIX);

export function rankOf(env: JobVariables | null, host: string | null): Rank | null {
  const rank = innermostRank(env);
  if (!rank) return null;
  const names = ['SLURM_CLUSTER_NAME', 'SLURM_JOB_ID', 'SLURM_RESTART_COUNT', ...rank.identity];
  const values = names.map((name) => env?.[name] ?? '');
  // Every machine has a localhost of its own.
  const launch = values.map((value) => (/^(localhost|127\.0\.0\.1)$/.test(value) ? host : value));
  return { index: rank.index, count: rank.count, launch: launch.join('/') };
}

/** srun numbers its steps. torchrun's address comes again, and so may Open MPI's short job number. */
export function launchIsUnique(env: JobVariables | null): boolean {
  const isStep = innermostRank(env)?.identity.includes('SLURM_STEP_ID') ?? false;
  return isStep && !!jobIdOf(env) && !!env?.SLURM_STEP_ID;
}

interface Standing {
  schedule: JobStatus | null;
  startedAt: string | null;
  t: number;
  state: RunState;
  etaSeconds: number | null;
}

export function jobOf(env: JobVariables | null, run: Standing): Job | null {
  const id = jobIdOf(env);
  if (!env || !id) return null;
  const { schedule, state, etaSeconds } = run;
  // Slurm 23.02 and later tell the job its limit, for where the scheduler cannot be asked.
  const limit = whole(env.SLURM_JOB_END_TIME) ?? NaN;
  const left = schedule?.secondsLeft ?? limit - Date.parse(run.startedAt ?? '') / 1000 - run.t;
  const secondsLeft =
    isLive(state) && state !== 'disconnected' && Number.isFinite(left)
      ? Math.max(0, Math.round(left))
      : null;
  const overrun = (etaSeconds ?? 0) - (secondsLeft ?? Infinity);
  return {
    scheduler: 'slurm',
    id,
    cluster: env.SLURM_CLUSTER_NAME ?? null,
    arrayId: digits(env.SLURM_ARRAY_JOB_ID),
    arrayTask: whole(env.SLURM_ARRAY_TASK_ID),
    state: schedule?.state ?? null,
    reason: isLive(state) || state === 'done' ? null : (REASONS.get(schedule?.state ?? '') ?? null),
    secondsLeft,
    overrunSeconds: overrun > 0 ? Math.ceil(overrun) : null,
  };
}
