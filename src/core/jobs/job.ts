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

function innermostRank(
  env: JobVariables | null,
): { index: number; count: number; identity: readonly string[] } | null {
  for (const [indexName, countName, identity] of env ? RANK_VARIABLES : []) {
    const [index, count] = [whole(env?.[indexName]), whole(env?.[countName])];
    // `srun --mpi=pmi2` sets both, and only its own variables tell one step from another.
    const isSruns =
      indexName === 'PMI_RANK' &&
      index === whole(env?.SLURM_PROCID) &&
      count === whole(env?.SLURM_STEP_NUM_TASKS);
    if (!isSruns && index !== null && count !== null && index < count && count > 1)
      return { index, count, identity };
  }
  return null;
}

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
