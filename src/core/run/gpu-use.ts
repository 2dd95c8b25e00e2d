import { clamp } from '../clamp.ts';
import type { ActivityLine, KernelsLine } from '../log/activity-schema.ts';
import type { Line, Outcome, RunError } from '../log/schema.ts';
import type { IdleLine } from '../log/usage-schema.ts';
import type { Activity, RecentUse } from '../snapshot/activity.ts';
import { exceptionIn } from '../waits/libraries.ts';
import { hintOf, summaryOf, whyNoBar, whySlow } from '../words/activity.ts';
import { formatIdleInBrief, idleTimeOf } from '../words/idle.ts';
import { labelOf } from '../words/kernel-names.ts';
import { failuresOf, OUT_OF_MEMORY } from './failures.ts';
import { inMilliseconds } from './stillness.ts';

const RECENT_SECONDS = 60;
/** A shorter time tells nothing of what holds a job back. */
const ENOUGH_SECONDS = 2;
/** With kernels running for more of the time than this, the GPU waits for nothing. */
const KEPT_BUSY = 0.8;

const OUT_OF_MEMORY_NAME = 'Out of GPU memory';
/** PyTorch's, CuPy's, JAX's and TensorFlow's. */
const FRAMEWORK_OUT_OF_MEMORY =
  /^(torch|cupy)\.[\w.]*OutOfMemoryError|CUDA (error: )?out of memory|RESOURCE_EXHAUSTED: Out of memory|OOM when allocating.*GPU/;

/** PyTorch's message goes on for a paragraph, which the traceback keeps. */
const firstSentences = (text: string): string =>
  text
    .split(/(?<=\.) /, 2)
    .join(' ')
    .slice(0, 500);

type Point = Pick<ActivityLine, 't' | 'busySeconds' | 'copySeconds' | 'collectiveSeconds'>;

interface Moment {
  t: number;
  outcome: Outcome | null;
  /** Its writer is being heard from. */
  live: boolean;
  stalled: boolean;
  /** False for a job that is seen to wait: what holds it up is then not a missing GPU. */
  mayComputeOnCpu: boolean;
}

const shareOf = (seconds: number, whole: number): number =>
  whole > 0 ? clamp(seconds / whole, 0, 1) : 0;

/** Turns a command's lines into its snapshot's `activity`. Shares leave out the time before its first launch. */
export class GpuUse {
  latest: ActivityLine | null = null;
  table: KernelsLine | null = null;
  idle: IdleLine | null = null;
  private first: Point = { t: 0, busySeconds: 0, copySeconds: 0, collectiveSeconds: 0 };
  private recent: Point[] = [];

  take(line: ActivityLine): void {
    const { t, busySeconds, copySeconds, collectiveSeconds, launched } = (this.latest = line);
    const point = { t, busySeconds, copySeconds, collectiveSeconds };
    if (launched === 0) [this.first, this.recent] = [point, []];
    this.recent.push(point);
    while ((this.recent[1]?.t ?? t) <= t - RECENT_SECONDS) this.recent.shift();
  }

  activity(now: Moment): Activity | null {
    const line = this.latest;
    if (!line) return null;
    const known = (value: number): number | null => (line.verdict === 'unknown' ? null : value);
    const share = shareOf(line.busySeconds, line.t - this.first.t);
    const recent = this.#useSince((now.live && this.recent[0]) || this.first, line);
    const idle =
      this.idle && line.verdict !== 'unknown' && (now.live || now.outcome)
        ? idleTimeOf(this.idle, {
            isOver: now.outcome !== null,
            usesGpu: line.verdict === 'worked',
            isAdvised: !now.stalled && now.outcome !== 'failed',
          })
        : null;
    if (recent && idle && recent.bottleneck !== 'throttled')
      recent.whySlow = formatIdleInBrief(idle);
    return {
      verdict: line.verdict,
      summary: summaryOf(
        line,
        now.live ? (recent?.busyShare ?? share) : share,
        now.outcome !== null,
      ),
      hint: now.mayComputeOnCpu && !now.stalled ? hintOf(line, now.outcome !== null) : null,
      complete: !line.unseen && !line.cutShort,
      launched: known(line.launched),
      busySeconds: known(line.busySeconds),
      busyShare: known(share),
      copiedBytes: known(line.copiedBytes),
      recent: now.stalled && recent ? { ...recent, bottleneck: null, whySlow: null } : recent,
      idle,
      latest: line.latest,
      waitsIn: now.live ? line.waitsIn : null,
      running: (now.live ? line.running : [])
        .filter(({ isCopy }) => !isCopy)
        .map((launch) => ({
          name: launch.name,
          label: labelOf(launch),
          holds: launch.holds,
          oneOf: launch.oneOf,
          rank: launch.rank,
          grid: launch.grid,
          ageSeconds: inMilliseconds(now.t - launch.since),
          usualSeconds: launch.times ? launch.usualSeconds : null,
          run: launch.run,
          whyNoBar: launch.run || launch.isCollective ? null : whyNoBar(launch.why),
        })),
      kernels: (this.table?.kernels ?? []).map((row) => ({ ...row, label: labelOf(row) })),
      failures: failuresOf(this.table?.failures ?? [], now.outcome),
    };
  }

  /** A program that fails straight after it was refused memory has died of that, whatever its exit code. */
  errorOf({ error, outcome }: Line<'end'>, traceback: string | null): RunError | null {
    if (!error || error.code !== null) return null;
    const raised = exceptionIn(traceback ?? '');
    // A framework refuses at its own cap, or gives up after the driver has, with no call that fails last.
    if (FRAMEWORK_OUT_OF_MEMORY.test(raised))
      return { code: OUT_OF_MEMORY, name: OUT_OF_MEMORY_NAME, message: firstSentences(raised) };
    const last = failuresOf(this.table?.failures ?? [], outcome).find(
      ({ status }) => status === 'last',
    );
    if (last?.code !== OUT_OF_MEMORY) return null;
    return {
      code: OUT_OF_MEMORY,
      name: OUT_OF_MEMORY_NAME,
      message: `${last.call} failed, and then the program did (${error.name}).`,
    };
  }

  #useSince(from: Point, line: ActivityLine): RecentUse | null {
    const seconds = inMilliseconds(line.t - from.t);
    if (line.verdict !== 'worked' || line.unseen || seconds < ENOUGH_SECONDS) return null;
    const busyShare = shareOf(line.busySeconds - from.busySeconds, seconds);
    const copyShare =
      line.copySeconds === null
        ? null
        : shareOf(line.copySeconds - (from.copySeconds ?? 0), seconds);
    const collectiveShare = shareOf(
      (line.collectiveSeconds ?? 0) - (from.collectiveSeconds ?? 0),
      seconds,
    );
    const isMostOfTheRest = (share: number): boolean => share > (1 - busyShare) / 2;
    const onHost = copyShare === null ? null : isMostOfTheRest(copyShare) ? 'copies' : 'host';
    const waitsFor = isMostOfTheRest(collectiveShare) ? 'ranks' : onHost;
    const bottleneck = busyShare < KEPT_BUSY ? waitsFor : line.throttle && 'throttled';
    const use = { seconds, busyShare, copyShare, collectiveShare, bottleneck } as const;
    return { ...use, whySlow: whySlow(use, line.throttle) };
  }
}
