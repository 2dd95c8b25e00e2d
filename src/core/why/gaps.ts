/** What a look could not see, and what would mend that. */
import type { Process } from './model.ts';
import { linesIn, named, type Section } from './transcript.ts';

const TOLD_BY_THE_SCRIPT = new Map(
  Object.entries({
    gentle:
      'It was not stalled, so no debugger was attached and no signal sent. Either can crash a job that is at work. To take that risk, use "warpwatch why --force".',
    'no-stacks':
      'A Python process gave no stacks. Install py-spy where the job runs ("pip install py-spy").',
    'no-debugger':
      'For the lines inside a kernel, install cuda-gdb where the job runs, or set CUDA_HOME before you start it.',
    blocks:
      'cuda-gdb cannot attach to a program under --blocks. Run it without, to see inside its kernels.',
    'too-many': 'The debugger was attached to the first 16 processes only.',
    'time-out':
      'cuda-gdb took too long, and was cut short. Set WARPWATCH_DEBUGGER_SECONDS above 30 before you start the job.',
  }),
);

const NOT_ALLOWED =
  'cuda-gdb was not allowed to attach. Detach any other debugger. In a container, add the SYS_PTRACE capability; elsewhere, look at /proc/sys/kernel/yama/ptrace_scope, which must be 0 or 1.';
const BROKEN_ATTACH =
  'The driver failed while cuda-gdb was attaching, so the kernels were not seen. The job may not survive that.';
const NO_KERNEL =
  'cuda-gdb found no kernel on the GPU, though the job is waiting for it. On a shared card, it may not have been this job’s turn: ask again.';
const NO_LINES = 'A kernel has no line numbers. Compile it with -lineinfo, which does not slow it.';

export function gapsOf(
  sections: Section[],
  { kernels, cudaCall }: Pick<Process, 'kernels' | 'cudaCall'>,
): string[] {
  const gaps = named(sections, 'gap').flatMap(
    ({ heading }) => TOLD_BY_THE_SCRIPT.get(heading) ?? [],
  );
  const said = linesIn(sections, 'debugger');
  const failure = said.find((line) => /^fatal:|^error|CUDBG_ERROR|not possible/i.test(line));
  if (said.some((line) => /ptrace: (Operation not permitted|Permission denied)/.test(line))) {
    gaps.push(NOT_ALLOWED);
  } else if (said.some((line) => line.includes('internal error while attaching'))) {
    gaps.push(BROKEN_ATTACH);
  } else if (failure && !kernels.some(({ groups }) => groups.length > 0)) {
    gaps.push(
      `cuda-gdb could not look at the GPU ("${failure.trim()}"). It must suit the driver, and works neither beside a profiler, nor under MPS, nor on a card with a display watchdog.`,
    );
  } else if (linesIn(sections, 'kernels').includes('No CUDA kernels.')) {
    // The kernels are then those that the wrapper knows of.
    if (kernels.length > 0 || cudaCall?.includes('Synchronize')) gaps.push(NO_KERNEL);
  }
  const spots = kernels.flatMap(({ groups }) => groups.flatMap((group) => group.spots));
  if (spots.some(({ frames }) => frames.every(({ line }) => line === null))) gaps.push(NO_LINES);
  return gaps;
}
