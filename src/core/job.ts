/** Which scheduler's job, and which of its ranks, a run belongs to. */

/** What writers record in a start line's `env`. */
export const JOB_VARIABLES = [
  'SLURM_CLUSTER_NAME',
  'SLURM_JOB_ID',
  'SLURM_ARRAY_JOB_ID',
  'SLURM_ARRAY_TASK_ID',
  'SLURM_RESTART_COUNT',
  'SLURM_JOB_END_TIME',
  'SLURM_STEP_ID',
  'SLURM_PROCID',
  'SLURM_STEP_NUM_TASKS',
  'OMPI_COMM_WORLD_RANK',
  'OMPI_COMM_WORLD_SIZE',
  'PMIX_NAMESPACE',
  'PMI_RANK',
  'PMI_SIZE',
  'RANK',
  'WORLD_SIZE',
  'MASTER_ADDR',
  'MASTER_PORT',
  'TORCHELASTIC_RESTART_COUNT',
] as const;
