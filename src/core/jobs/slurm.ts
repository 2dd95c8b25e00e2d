/** Asking Slurm about jobs, and reading its answer. */
import type { JobStatus } from './job.ts';

export interface SlurmAnswer {
  cluster: string | null;
  /** Each job as it is now. */
  jobs: Map<string, JobStatus>;
  /** A job that is requeued keeps its id. These are the states of its attempts before the present one. */
  earlier: Map<string, string[]>;
}

const MOST_ASKED_ALONE = 8;

/**
 * For a POSIX shell; ids are digits. The time left is relative, so no two clocks are compared.
 * squeue forgets a job minutes after its end, and sacct needs a database that not every site has.
 * squeue fetches the whole cluster's queue unless it is asked for one job, or for one user.
 */
export function slurmQuestion(ids: string[], endedIds: string[], withCluster: boolean): string {
  const columns = 'JobID:24,State:24,TimeLeft:24,RestartCnt:12';
  return [
    'command -v squeue >/dev/null || exit',
    'unset SQUEUE_STATES SQUEUE_USERS SQUEUE_PARTITION SQUEUE_ACCOUNT SQUEUE_QOS SQUEUE_NAMES',
    withCluster ? "scontrol show config | sed -n 's/^ClusterName *= */cluster|/p'" : '',
    `queue() { squeue -h -a -t all -O ${columns} "$@" | tr -s ' ' '|' | sed 's/^/queue|/'; }`,
    ids.length > 1 ? `own=$(queue -u "$(id -un)" -j ${ids.join()}); echo "$own"` : 'own=',
    // Other people's jobs, in a shared folder.
    `asked=0; for job in ${ids.join(' ')}; do case $own in *"|$job|"*) continue ;; esac`,
    `[ $((asked += 1)) -le ${MOST_ASKED_ALONE} ] && queue -j $job; done`,
    endedIds.length > 0 ? `sacct -n -P -D -j ${endedIds.join()} -o JobIDRaw,State` : '',
  ].join('\n');
}

// A step that runs out of memory often leaves its job just FAILED, or even COMPLETED.
const HIDES_MEMORY = ['FAILED', 'COMPLETED'];

export function parseSlurmAnswer(text: string): SlurmAnswer {
  const answer: SlurmAnswer = { cluster: null, jobs: new Map(), earlier: new Map() };
  const restarts = new Map<string, number>();
  const attempts = new Map<string, string[]>();
  for (const line of text.split('\n')) {
    const [subject = '', words = '', left, restartCount] = line
      .trim()
      .replace(/^queue\|/, '')
      .split('|');
    if (subject === 'cluster') answer.cluster = words;
    const [, id, step] = /^(\d+)(\..+)?$/.exec(subject) ?? [];
    const [state] = /^[A-Z_]+/.exec(words) ?? []; // sacct says "CANCELLED by 1000"
    if (!id || !state) continue;
    const states = attempts.get(id) ?? [];
    attempts.set(id, states);
    if (line.startsWith('queue|')) {
      answer.jobs.set(id, { state, secondsLeft: secondsOf(left ?? '') });
      restarts.set(id, Number(restartCount) || 0);
    } else if (!step) {
      if (state !== 'RESIZING') states.push(state);
    } else if (state === 'OUT_OF_MEMORY' && HIDES_MEMORY.includes(states.at(-1) ?? '')) {
      states.splice(-1, 1, state);
    }
  }
  for (const [id, states] of attempts) {
    const present = restarts.get(id) ?? Math.max(0, states.length - 1);
    const [queued, recorded] = [answer.jobs.get(id), states[present]];
    if (
      recorded &&
      (!queued || (recorded === 'OUT_OF_MEMORY' && HIDES_MEMORY.includes(queued.state)))
    )
      answer.jobs.set(id, { state: recorded, secondsLeft: null });
    answer.earlier.set(
      id,
      Array.from({ length: present }, (_, attempt) => states[attempt] ?? 'REQUEUED'),
    );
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
