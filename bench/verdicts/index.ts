/** Scores the verdict, with its default limits. All jobs run at once, since some take two minutes. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Snapshot } from '../../src/core/snapshot/snapshot.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import { freshDir } from '../harness.ts';
import { digits, type Benchmark, type Row } from '../report.ts';
import { JOBS, WAYS, type Job, type Way } from './jobs.ts';
import { hasEnded, killWhole, start } from './start.ts';

const LOOK_MS = 200;

interface Trial {
  job: Job;
  way: Way;
  isRight: boolean;
  said: string;
}

async function tryJob(job: Job, way: Way): Promise<Trial> {
  const monitor = new Monitor({ dir: freshDir() });
  await monitor.follow();
  const child = start(job, way, monitor.dir);
  let hungAt = NaN;
  child.stdout.once('data', () => (hungAt = performance.now()));
  let alarm: Snapshot | undefined;
  while (!alarm && !hasEnded(child)) {
    await sleep(LOOK_MS);
    alarm = monitor.snapshots().find(({ state }) => state === 'stalled' || state === 'lost');
  }
  const seconds = (performance.now() - hungAt) / 1000;
  killWhole(child);
  await monitor.read();
  const [last] = monitor.snapshots();
  await monitor.close();

  if (!alarm) {
    const isRight = !job.causes && child.exitCode === 0 && last?.state === 'done' && !!last.done;
    return { job, way, isRight, said: `no alarm; ${last?.state} at ${last?.done}` };
  }
  const when = seconds >= 0 ? `after ${digits(seconds)} s` : 'while healthy';
  const { cause = alarm.state, summary = '' } = alarm.stall ?? {};
  const isRight = seconds >= 0 && cause === job.causes?.[way];
  return { job, way, isRight, said: `${cause} ${when}: ${summary}` };
}

function score(what: string, trials: Trial[]): Row {
  const wrong = trials.filter(({ isRight }) => !isRight).map(({ job }) => job.name);
  return {
    what,
    value: trials.length - wrong.length,
    unit: `of ${trials.length}`,
    atLeast: trials.length,
    beside: wrong.join(', '),
  };
}

export const verdicts: Benchmark = {
  needsGpu: true,
  async measure() {
    const trials = await Promise.all(JOBS.flatMap((job) => WAYS.map((way) => tryJob(job, way))));
    for (const { job, way, isRight, said } of trials)
      console.log(`    ${isRight ? 'right' : 'WRONG'}  ${job.name}, ${way}: ${said}`);
    return WAYS.flatMap((way) => {
      const own = trials.filter((trial) => trial.way === way);
      return [
        score(
          `${way}: hangs caught with the right cause`,
          own.filter(({ job }) => job.causes),
        ),
        score(
          `${way}: healthy jobs with no alarm`,
          own.filter(({ job }) => !job.causes),
        ),
      ];
    });
  },
};
