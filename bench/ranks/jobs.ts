/** Jobs on real NCCL, and the right answer for each. */
import { join } from 'node:path';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import type { Holdup } from '../../src/core/ranks/model.ts';
import { checkProgram } from '../harness.ts';

export interface RankJob {
  name: string;
  /** `exec` is the command line that watches a program. It is empty for a plain run. */
  command(exec: string[], port: number): string[];
  /** What must be named. A job with no `cause` is healthy, and has `rank` named only for a time. */
  cause?: Holdup['cause'];
  rank?: number;
  /** The line that must be named has "stuck:" and this, in `file`. */
  mark?: string;
  file?: string;
  /** It must become a stall, which takes two minutes unless it is certain. */
  stall?: 'certain' | 'uncertain';
  pauseSeconds?: number;
  /** The public report that it is rebuilt from. */
  source?: string;
}

const TORCH = join(import.meta.dirname, 'torch_jobs.py');
const OTHER = join(import.meta.dirname, 'other_jobs.py');
const MPIRUN = ['mpirun', '--allow-run-as-root', '--oversubscribe', '--bind-to', 'none', '-n', '3'];
const STUCK = 'wait_for_ever';
const PAST_THE_LIMIT = 135;

const torchrun = (ranks: number, port: number): string[] => [
  ...[GPU_PYTHON, '-m', 'torch.distributed.run', '--nproc-per-node', `${ranks}`],
  ...['--master-port', `${port}`],
];

const torch = (name: string, details: Partial<RankJob> = {}, ranks = 3): RankJob => ({
  ...{ name, file: TORCH },
  command: (exec, port) => [...exec, ...torchrun(ranks, port), TORCH, name],
  ...details,
});
const absent = (rank: number) => ({ cause: 'absent', rank, mark: STUCK }) as const;
const mismatch = (rank: number, mark?: string) =>
  ({ cause: 'mismatch', rank, mark, stall: 'certain' }) as const;
const ownLauncher = (name: string): RankJob =>
  torch(name, { ...absent(1), command: (exec) => [...exec, GPU_PYTHON, TORCH, name] });
const underMpirun = (name: string, rank: number): RankJob => ({
  ...{ name, file: OTHER, ...absent(rank) },
  command: (exec) => [...exec, ...MPIRUN, GPU_PYTHON, OTHER, name],
});
/** `exec` is inside the launcher, as under srun, so each rank has a log. */
const inside = (name: string, details: Partial<RankJob>): RankJob =>
  torch(`${name}_inside`, {
    command: (exec) => [
      ...[...MPIRUN, 'sh', '-c', 'RANK=$OMPI_COMM_WORLD_RANK WORLD_SIZE=3 exec "$@"', 'sh'],
      ...[...exec, GPU_PYTHON, TORCH, name],
    ],
    ...details,
  });

/** The longest come first. */
export const RANK_JOBS: RankJob[] = [
  torch('loader', { ...absent(1), stall: 'uncertain' }),
  torch('late', { rank: 0, mark: 'late', pauseSeconds: PAST_THE_LIMIT }),
  inside('slow_checkpoint', { rank: 0, mark: 'slow_checkpoint', pauseSeconds: PAST_THE_LIMIT }),
  torch('straggler', { rank: 2, mark: 'straggler', pauseSeconds: 1 }),

  torch('uneven', mismatch(1, 'finish')),
  torch('rank0_only', mismatch(0, 'rank0_only')),
  inside('rank0_only', mismatch(0, 'rank0_only')),
  torch('skips_a_step', {
    ...mismatch(2, 'finish'),
    source: 'https://github.com/NVIDIA-NeMo/Automodel/pull/2468',
  }),
  torch('validation_batches', {
    ...mismatch(2, 'validation_batches'),
    source: 'https://github.com/meta-pytorch/torchrec/issues/1014',
  }),
  torch('unused_expert', { ...mismatch(1), source: 'https://github.com/THUDM/slime/pull/1010' }),
  torch('sends_first', { cause: 'circle', rank: 0, mark: 'sends_first', stall: 'certain' }, 2),
  torch('groups_in_both_orders', {
    ...{ cause: 'circle', rank: 2, mark: 'groups_in_both_orders', stall: 'certain' },
  }),
  torch('worker_blocks', absent(2)),
  torch('behind_a_subgroup', absent(2)),
  torch('never_connects', absent(2)),
  torch('kernel_hangs', { cause: 'absent', rank: 1 }),
  torch('in_a_graph', absent(1)),
  torch('suspended', { cause: 'absent', rank: 2 }),
  torch('crash', { cause: 'died', rank: 1, mark: 'crash' }),
  torch('killed', { cause: 'died', rank: 2 }),
  ownLauncher('spawned'),
  ownLauncher('in_lightning'),
  torch('in_accelerate', {
    ...absent(1),
    command: (exec, port) => [
      ...[...exec, GPU_PYTHON, '-m', 'accelerate.commands.launch', '--multi_gpu'],
      ...['--num_processes', '3', '--main_process_port', `${port}`, TORCH, 'loader'],
    ],
  }),
  underMpirun('in_jax', 1),
  underMpirun('in_mpi', 2),
  {
    ...{ name: 'in_plain_c', ...mismatch(2) },
    command: (exec) => [...exec, checkProgram('nccl_scenarios'), 'broadcasts_alone'],
  },

  ...['ddp', 'fsdp', 'pipeline', 'graphs'].map((name) => torch(name)),
];
