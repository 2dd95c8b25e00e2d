/** Asking Slurm about jobs, and reading its answer. */
import type { JobStatus } from './job.ts';

export interface SlurmAnswer {
  cluster: string | null;
  jobs: Map<string, JobStatus>;
}

/**
 * For a POSIX shell; ids are digits. The time left is relative, so no two clocks are compared.
 * squeue forgets a job minutes after its end, and sacct needs a database that not every site has.
 */
export function slurmQuestion(ids: string[], endedIds: string[], withCluster: boolean): string {
  return [
    'command -v squeue >/dev/null || exit',
    'unset SQUEUE_STATES SQUEUE_USERS SQUEUE_PARTITION SQUEUE_ACCOUNT SQUEUE_QOS SQUEUE_NAMES',
    withCluster ? "scontrol show config | sed -n 's/^ClusterName *= */cluster|/p'" : '',
    `squeue -h -a -t all -j ${ids.join()} -o '%A|%T|%L'`,
    endedIds.length > 0 ? `sacct -n -P -j ${endedIds.join()} -o JobIDRaw,State` : '',
  ].join('\n');
}

export function parseSlurmAnswer(text: string): SlurmAnswer {
  const answer: SlurmAnswer = { cluster: null, jobs: new Map() };
  for (const line of text.split('\n')) {
    const [subject = '', words = '', left] = line.trim().split('|');
    if (subject === 'cluster') answer.cluster = words;
    const [, id, step] = /^(\d+)(\..+)?$/.exec(subject) ?? [];
    const [state] = /^[A-Z_]+/.exec(words) ?? []; // sacct says "CANCELLED by 1000"
    if (!id || !state) continue;
    const known = answer.jobs.get(id);
    // A step that runs out of memory often leaves its job just FAILED, or even COMPLETED.
    if (state === 'OUT_OF_MEMORY' && (!known || ['FAILED', 'COMPLETED'].includes(known.state))) {
      answer.jobs.set(id, { state, secondsLeft: null });
    } else if (!known && !step) {
      answer.jobs.set(id, { state, secondsLeft: secondsOf(left ?? '') });
    }
  }
  return answer;
}

/** Whether the scheduler will have more to say. */
export const isUnderWay = (state: string): boolean =>
  /^(RUNNING|COMPLETING|PENDING|CONFIGURING|SUSPENDED|STOPPED|SIGNALING|RESIZING|STAGE_OUT)$/.test(
    state,
  );

function secondsOf(left: string): number | null {
  if (left === 'UNLIMITED') return Infinity;
  const [whole, days = 0, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)$/.exec(left) ?? [];
  return whole
    ? ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)
    : null;
}
