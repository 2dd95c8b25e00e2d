/** What src/core/waits needs to judge the threads of one look. */
import { countsLaunches } from '../log/activity-schema.ts';
import type { PartsLine } from '../log/parts-schema.ts';
import type { Snapshot, Stillness } from '../snapshot/snapshot.ts';
import { threadsOf } from '../waits/awaited.ts';
import { sleepKey, type Scene } from '../waits/classify.ts';
import { ownFrameOf } from '../waits/libraries.ts';
import type { Gpu } from '../waits/model.ts';
import type { Seen } from './read-look.ts';

/** The run at the time of the look. A stored answer has none. */
export type AskedRun = Pick<
  Snapshot,
  'stall' | 'quiet' | 'rank' | 'ranks' | 'done' | 'total' | 'unit' | 'activity' | 'progress'
>;

function hasNoCountLeft(run: AskedRun): boolean {
  const { progress } = run;
  if (progress?.beside) return false;
  // As for the verdict, an SDK's run is judged by its own log.
  const bar = progress?.isOpen && progress.source !== 'run' ? progress : null;
  const count = countsLaunches(run.activity, run.unit) ? bar : run;
  return !count || (count.done !== null && count.done === count.total);
}

export function sceneOf(seen: Seen, run?: AskedRun): Scene | null {
  const { parts } = seen;
  const still = run?.stall ?? run?.quiet;
  const job = {
    since: parts && still ? Math.max(0, parts.t - still.seconds) : undefined,
    longSleeps: parts && still?.doing === 'timer' ? sleepsAt(still.place, parts) : [],
    isRank: !!run?.rank || seen.processes.some(({ rank }) => rank !== null),
    isCounting: run && hasNoCountLeft(run) ? false : undefined,
  };
  return parts && { parts, gpu: gpuOf(seen, run), job };
}

/** One look cannot tell a long sleep that has just begun from a short one, but the run's log can. */
const sleepsAt = (place: Stillness['place'], { processes }: PartsLine): string[] =>
  processes
    .flatMap(threadsOf)
    .filter(({ thread: { frames } }) => {
      const own = ownFrameOf(frames);
      return own?.file === place?.file && own?.line === place?.line;
    })
    .map(sleepKey);

function gpuOf({ processes, finding }: Seen, run?: AskedRun): Gpu | undefined {
  const still = run?.stall ?? run?.quiet;
  const names = processes.flatMap(({ kernels }) => kernels.map(({ name }) => name));
  const waitsIn = processes.find(({ cudaCall }) => cudaCall)?.cudaCall;
  const isNccls = (name: string): boolean => name.startsWith('nccl');
  const hasOwnKernel = processes.some(
    (one) => !one.isInCollective && one.kernels.some(({ name }) => !isNccls(name)),
  );
  const isCollective = hasOwnKernel
    ? still?.cause === 'peers' && !run?.ranks?.holdup
    : still?.cause === 'peers' || names.length > 0;
  if (names.length > 0) return { kernel: { isCollective, finding }, waitsIn };
  if (processes.some(({ gpu }) => gpu)) return { kernel: null, waitsIn };
  // An SDK knows of its launches, and does not see the program's own calls.
  return still?.cause === 'kernel' ? { kernel: { isCollective, finding } } : undefined;
}
