/** The scored jobs. They are in tests/native/verdict_scenarios.cu and its Python twin. */
import type { Cause } from '../../src/core/verdict/standstill.ts';

export const WAYS = ['SDK', 'exec'] as const;
export type Way = (typeof WAYS)[number];

export interface Job {
  language: 'C++' | 'Python';
  name: string;
  /** The cause that each way must give. A healthy job has none. */
  causes?: Record<Way, Cause>;
  /** Where `exec` never raises an alarm by itself, it is given this limit. */
  execLimit?: string;
}

const hang = (language: Job['language'], name: string, SDK: Cause, exec = SDK): Job => ({
  language,
  name,
  causes: { SDK, exec },
});

const healthy = (language: Job['language'], ...names: string[]): Job[] =>
  names.map((name) => ({ language, name }));

export const JOBS: Job[] = [
  hang('C++', 'divergent_barrier', 'kernel'),
  hang('C++', 'named_barriers', 'kernel'),
  hang('C++', 'barrier_in_a_graph', 'kernel'),
  hang('C++', 'lock_never_released', 'kernel'),
  hang('C++', 'host_never_answers', 'kernel'),
  { ...hang('C++', 'first_launch_hangs', 'kernel'), execLimit: '10s' },
  // Its run is ticked from the host, and is told of no launch.
  hang('C++', 'peer_never_comes', 'host', 'peers'),
  hang('C++', 'host_threads_deadlock', 'host'),
  hang('Python', 'loader_worker_blocks', 'host'),
  hang('Python', 'prefetcher_died', 'host'),
  // torch.save opens its file with the interpreter's lock held.
  hang('Python', 'checkpoint_never_returns', 'silent', 'host'),
  hang('Python', 'holds_the_interpreter_lock', 'silent', 'host'),
  { ...hang('Python', 'host_spins', 'host'), execLimit: '30s' },
  hang('Python', 'triton_flag_never_set', 'kernel'),
  hang('Python', 'library_kernel_hangs', 'kernel'),
  ...healthy(
    'C++',
    'long_first_kernel',
    'growing_problems',
    'uneven_launches',
    'waits_for_another_stream',
    'checkpoint_in_the_stream',
    'queues_far_ahead',
    'long_output_between_launches',
  ),
  ...healthy(
    'Python',
    'validates',
    'checkpoints',
    'compiles_in_mid_run',
    'long_cpu_phase',
    'declared_cpu_phase',
    'is_suspended',
    'slow_shards',
    'long_call_with_the_lock',
    'captures_a_graph',
  ),
];
