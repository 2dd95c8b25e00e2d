import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { NATIVE_PATHS } from '../../system/shipped-paths.ts';
import { SdkRuns, type RunsListener } from '../count/sdk-runs.ts';
import type { CudaProcesses } from '../gpu/cuda-processes.ts';
import type { Visibility } from '../gpu/report-totals.ts';
import { SensorPoller } from '../gpu/sensor-poller.ts';
import type { JobFacts } from './log-schedule.ts';
import { isUnfinished, stalledRunAmong } from './stalled-run.ts';

/** A process is checked again once its age has grown by this share, and at least this often. */
const [RECHECK_SHARE, LONGEST_RECHECK_SECONDS] = [0.5, 60];

/** Samples what may hang, apart from the job's parts: the SDKs' logs, blind spots and the GPUs' sensors. */
export class JobSampler {
  readonly sdkRuns: SdkRuns;
  readonly sensors = new SensorPoller();
  readonly #cuda: CudaProcesses;
  #checks = new Map<number, { firstAt: number; dueAt: number }>();

  constructor(cuda: CudaProcesses, runs: RunsListener) {
    this.sdkRuns = new SdkRuns(runs);
    this.#cuda = cuda;
  }

  async sampleRuns(now: () => number, temporaryDir: string): Promise<void> {
    await this.sdkRuns.refresh(temporaryDir, now);
    const uuids = this.#cuda.reports.totals()?.devices.map(({ uuid }) => uuid);
    this.sensors.pollIfDue(now(), uuids ?? []);
  }

  /** `pids` begin with the command's first process. */
  async checkBlindSpots(t: number, pids: number[], temporaryDir: string): Promise<void> {
    const { reports, blindSpots } = this.#cuda;
    const checks = new Map(
      pids.map((pid) => [pid, this.#checks.get(pid) ?? { firstAt: t, dueAt: t }]),
    );
    this.#checks = checks;
    const due = [...checks].filter(([pid, { dueAt }]) => dueAt <= t || pid === pids[0]);
    for (const [, check] of due)
      check.dueAt = t + Math.min(LONGEST_RECHECK_SECONDS, RECHECK_SHARE * (t - check.firstAt));
    blindSpots.checkDroppedPreload(temporaryDir);
    const hasLaunched = !!reports.totals()?.launched;
    await blindSpots.checkProcesses(
      due.map(([pid]) => pid),
      NATIVE_PATHS.inject,
      hasLaunched,
    );
  }

  facts(t: number, kernelRuns: Snapshot[]): Visibility & JobFacts {
    const { offload, noDriver, mayBeUnseen, unseen } = this.#cuda.blindSpots;
    const { live } = this.sdkRuns;
    return {
      ...{ offload, noDriver, mayBeUnseen, unseen },
      // One that has stalled, and was only left open, could never call a later hang.
      hasRuns: live.some((run) => isUnfinished(run) && !run.stall),
      stalledRun: stalledRunAmong([...live, ...kernelRuns], t),
      throttle: this.sensors.throttle,
    };
  }
}
