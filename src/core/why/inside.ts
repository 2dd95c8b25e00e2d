/**
 * Whether a debugger should look inside a job. A CUDA call during its attach can crash the job, and
 * afterwards the process's other streams wait until the running kernel ends.
 */
import type { Snapshot } from '../snapshot/snapshot.ts';
import { classify, isRecent, type Scene } from '../waits/classify.ts';
import { isDriversThread, isKnownHelper, isTorchsThread } from '../waits/libraries.ts';
import { isMainThread, type Part } from '../waits/model.ts';
import { mayFeedKernel } from '../waits/releasers.ts';
import { formatDoing, formatPart } from '../words/waits.ts';
import { TOLD_BY_THE_SCRIPT } from './gaps.ts';
import { readLook, type Seen, type SeenProcess } from './read-look.ts';
import { sceneOf, type AskedRun } from './scene.ts';

/** A look takes seconds itself, so a younger kernel will most likely have ended first. */
const LONG_KERNEL_SECONDS = 3;
/** Where nothing holds the calls that follow a kernel, it must be unlikely to end during the look. */
const UNHELD_KERNEL_SECONDS = 30;

/** PyTorch's, CuPy's, JAX's and Numba's calls that wait for the kernels before them. */
const WAITS_FOR_THE_GPU =
  /(synchronize|block_until_ready|copy_to_host|asnumpy|\.(item|cpu|tolist|get))\(/i;

export const FORCE_RISK =
  'A debugger can crash a job whose threads are calling CUDA. It also holds up the job’s other streams until the running kernel ends.';

export interface Decision {
  /** A thorough look is both useful and safe. */
  goesInside: boolean;
  /** It would be useful, and only its risk stands in the way. */
  needsForce: boolean;
  /** Why there is no such look, though it would be useful. */
  gaps: string[];
}

export interface Look {
  transcript: string;
  /** Of the run that was asked. */
  rank?: number | null;
  run?: AskedRun;
  /** On whether to attach a debugger. */
  decision?: Decision;
}

/**
 * Asks harmlessly, and then with a debugger if that answer shows it to be useful and safe. `ask`
 * gives a transcript, or null if none came.
 */
export async function lookInSteps(
  ask: (isThorough: boolean) => Promise<string | null>,
  runNow: () => Snapshot,
  force = false,
): Promise<Look | null> {
  const first = await ask(force);
  if (first === null) return null;
  const run = runNow();
  const look = { transcript: first, run, rank: run.rank?.index };
  if (force) return look;
  const decision = decideOnLook(first, run);
  const second = decision.goesInside ? await ask(true) : null;
  return { ...look, transcript: second ?? first, decision };
}

/** From a harmless answer. A thorough look attaches to each of its processes that may run a kernel. */
export function decideOnLook(transcript: string, run: AskedRun): Decision {
  const seen = readLook(transcript);
  const scene = sceneOf(seen, run);
  // One that is idle only between two launches may not be so at the second request.
  const targets = seen.processes.filter(
    ({ debuggable, isInCollective, gpu, python }) =>
      debuggable && !isInCollective && !(gpu?.isIdle && !gpu.isCalling && python.length > 0),
  );
  if (!targets.some((target) => isUseful(target, run, scene)))
    return { goesInside: false, needsForce: false, gaps: [] };
  const missing = targets.flatMap(
    ({ debuggable }) => TOLD_BY_THE_SCRIPT.get(debuggable ?? '') ?? [],
  );
  if (missing.length === targets.length)
    return { goesInside: false, needsForce: false, gaps: missing };
  const risk = targets.map((target) => riskOf(target, run, seen, scene)).find(Boolean);
  const gap = `No debugger looked inside, since ${risk}. "warpwatch why --force" takes the risk.`;
  return { goesInside: !risk, needsForce: !!risk, gaps: risk ? [gap] : [] };
}

function partsOf({ pid }: SeenProcess, scene: Scene | null): Part[] {
  const process = scene?.parts.processes.find((one) => one.pid === pid);
  if (!scene || !process) return [];
  return process.threads.map((thread) => classify({ process, thread }, scene));
}

/** A driver's thread that a sample happens to catch awake is at work only if it uses the CPU. */
function isAwake(part: Part, scene: Scene | null): boolean {
  const isBusy = !!scene && isRecent(part.thread.busyAt, scene.parts);
  return part.state !== 'waiting' && (isBusy || !isDriversThread(part));
}

function isUseful(
  target: SeenProcess,
  { stall, quiet, ranks }: AskedRun,
  scene: Scene | null,
): boolean {
  const still = stall ?? quiet;
  // Only the rank that holds the others up has anything to show: its kernel, or a native stack.
  if (ranks?.holdup) {
    const isCulprit = ranks.holdup.ranks.some(
      ([first, last]) => first <= (target.rank ?? -1) && (target.rank ?? -1) <= last,
    );
    const isLongKernel = (still?.kernelSeconds ?? 0) >= LONG_KERNEL_SECONDS;
    return (
      isCulprit &&
      (target.kernels.length > 0 ? isLongKernel : !!stall && target.python.length === 0)
    );
  }
  const isInKernel = still?.cause === 'kernel' || still?.cause === 'peers';
  const kernelSeconds = still?.kernelSeconds ?? (still?.cause === 'peers' ? still.seconds : 0);
  if (!target.gpu?.isIdle && kernelSeconds >= LONG_KERNEL_SECONDS) return true;
  if (!stall) return false;
  // Only a debugger gives a native program's stacks.
  if (isInKernel || target.python.length === 0 || target.kernels.length > 0) return true;
  // An SDK does not know of every launch, and a thread that waits for one spins.
  const parts = partsOf(target, scene);
  return !target.gpu && (parts.length === 0 || parts.some((part) => isAwake(part, scene)));
}

/** In words, as a clause. Null if a look is safe. */
function riskOf(
  target: SeenProcess,
  run: AskedRun,
  seen: Seen,
  scene: Scene | null,
): string | null {
  const { gpu, hasNcclThreads, pid } = target;
  if (scene?.gpu?.kernel?.isCollective && !gpu?.isIdle)
    return 'the kernel is a collective, which has no line of yours';
  if (!gpu && hasNcclThreads) return 'NCCL’s threads may be calling CUDA';
  if (gpu?.isCalling) return `process ${pid} is calling CUDA`;
  if (gpu && target.kernels.length > 1)
    return 'kernels run in several streams, and one may be what another waits for';
  const parts = partsOf(target, scene);
  if (!scene || parts.length === 0)
    return `nothing tells what the threads of process ${pid} are doing`;

  const awake = parts.filter((part) => isAwake(part, scene));
  const [first] = awake;
  if (first && (gpu || awake.length > 1 || !spinsInAWait(first, run, seen)))
    return `${formatPart(first)} is at work, and may be calling CUDA`;

  if (!gpu && !run.stall && (run.quiet?.kernelSeconds ?? 0) < UNHELD_KERNEL_SECONDS)
    return `the kernel has run for under ${UNHELD_KERNEL_SECONDS} s, and the job may call CUDA once it ends`;

  const feeders = possibleFeeders(parts, gpu?.feeders).filter((part) => part !== first);
  const releaser = !gpu?.isIdle && feeders.find((part) => mayRelease(part, scene));
  if (!releaser) return null;
  return `${formatPart(releaser)} ${formatDoing(releaser)}, and may be what the kernel waits for`;
}

/** A thread that has never called CUDA matters only if it could wake one that has, as a reader wakes an uploader. */
function possibleFeeders(parts: Part[], callerIds?: number[] | null): Part[] {
  if (!callerIds) return parts;
  const callers = parts.filter(({ thread }) => callerIds.includes(thread.id));
  return callers.every((part) => part.thread.cudaCall || isTorchsThread(part)) ? callers : parts;
}

/**
 * Only the wrapper sees a program's CUDA calls. Without it, a thread that spins in one looks like
 * one that computes or polls. Python's line tells them apart; a native program has only its kernel's stall.
 */
function spinsInAWait({ thread }: Part, run: AskedRun, seen: Seen): boolean {
  const [frame] = thread.frames;
  if (!frame) return run.stall?.cause === 'kernel';
  const seconds = (seen.parts?.t ?? 0) - (thread.hereSince ?? Infinity);
  const call = `${frame.function}( ${seen.textOf(frame)}`;
  return seconds >= LONG_KERNEL_SECONDS && WAITS_FOR_THE_GPU.test(call) && !/\bwhile\b/.test(call);
}

/** Whether a thread will wake by itself, and may then send the copy or the launch that a kernel needs. */
function mayRelease(part: Part, { parts }: Scene): boolean {
  const { doing, place, thread } = part;
  if (thread.frames.length === 0 && !thread.cudaCall && mayFeedKernel(thread, parts.t))
    return !isKnownHelper(part);
  const isBound = ['gpu', 'thread', 'lock', 'stopped', 'something'].some((one) => one === doing);
  return !isBound && !isKnownHelper(part) && (isMainThread(part) || !!place);
}
