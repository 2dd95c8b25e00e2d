/** What --kill-on-stall does about a stall, and why. `runs` are one run, or the ranks of a job. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import { WAITING_STOP_SECONDS, type Stop } from '../verdict/stopping.ts';
import { asClause, capital, formatDuration } from './format.ts';
import { formatStillness } from './stillness.ts';

/** Well short of a stall, so a job that has only waited for this long did something during it. */
const LATELY_SECONDS = 60;

const minutes = (seconds: number): string => {
  const whole = Math.ceil(seconds / 60);
  return whole === 1 ? '1 minute' : `${whole} minutes`;
};

const limitOf = (runs: Snapshot[]): string =>
  formatDuration(Math.min(...runs.flatMap(({ stall }) => stall?.limitSeconds ?? [])));

/** A stall in words, and then the answer of `why`, unless that names the same lines, or has the same words. */
export function formatEvidence(run: Snapshot, answer: string | null = null): string {
  const stall = `${capital(formatStillness(run))}.`;
  // For ranks, the answer is the same sentence with an earlier time.
  if (!answer || (run.ranks?.holdup && !run.stall?.kernelSeconds)) return stall;
  // An answer that only adds to the stall's own sentence takes its place.
  const [lead = '', told = ''] = stall.slice(0, -1).split(/(?<=^[^;]*; )/);
  if (told && asClause(answer).startsWith(`${told} `)) return lead + asClause(answer);
  const facts = answer.match(/\S*[^\s\d:]\d*:\d+\b/g) ?? [answer.slice(1)];
  // Only the stall says where an exception was raised.
  const said = `${stall} ${stall.replace(/ \([^()]*:\d+[^()]*\)/, '')}`;
  return facts.every((fact) => said.includes(fact)) ? stall : `${stall} ${answer}`;
}

/** The ground for a stop that is due. */
export function formatGround({ ground }: Stop, runs: Snapshot[]): string {
  if (ground === 'limit') return `That is past your limit of ${limitOf(runs)}.`;
  if (ground === 'waiting')
    return `Every part of it has only waited for ${minutes(WAITING_STOP_SECONDS)}.`;
  const { rank, stall } = runs.find(({ stall }) => stall?.certain) ?? {};
  return runs.length > 1 && rank && stall?.cause !== 'peers'
    ? `Nothing is left that could let rank ${rank.index} go on${stall?.summary ? `: ${stall.summary}` : ''}.`
    : 'Nothing is left that could let it go on.';
}

/** Whether and when a stalled job will be stopped, where that is not due now. */
export function formatOutlook(stop: Stop | null, runs: Snapshot[]): string {
  if (stop?.ground === 'limit') return `It will be stopped at your limit of ${limitOf(runs)}.`;
  if (stop && WAITING_STOP_SECONDS - stop.inSeconds < LATELY_SECONDS)
    return `A part of it has lately printed or worked. It will be stopped after ${minutes(WAITING_STOP_SECONDS)} in which none does.`;
  if (stop)
    return `Every part of it only waits. Unless that changes, it will be stopped in ${minutes(stop.inSeconds)}.`;
  const stalls = runs.flatMap(({ stall }) => stall ?? []);
  if (stalls.some(({ certain, limitSeconds }) => certain || limitSeconds !== null))
    return 'It will be stopped once its other ranks have stalled or ended.';
  if (stalls.some(({ diedOf }) => diedOf))
    return 'It may still be saving or finishing something. It will be stopped once that is ruled out.';
  const count = runs[0]?.rank?.count ?? 1;
  if (
    count > 1 &&
    stalls.every(({ waitingSeconds, doing }) => waitingSeconds !== null || doing === 'ranks')
  )
    return `It will be stopped only if all ${count} ranks of its job are seen to do nothing but wait for ${minutes(WAITING_STOP_SECONDS)}.`;
  return `It will not be stopped, since ${doubtOf(runs)}. To have such a job stopped, give it a limit with WARPWATCH_STALL_AFTER.`;
}

/** Why it is not known that a job only waits. */
function doubtOf(runs: Snapshot[]): string {
  const stall = runs.find((run) => run.stall?.waitingSeconds === null)?.stall;
  if (stall?.doing === 'ranks') return 'one of its ranks may still be at work';
  if (stall?.cause === 'kernel') return 'its kernel may yet go on';
  if (stall?.doing === 'computing' || stall?.doing === 'transferring') return 'it is still at work';
  if (stall?.doing === 'polling') return 'a loop that sleeps may be doing light work';
  if (stall?.doing === 'file-lock') return 'whatever holds that lock may be at work';
  return 'one of its threads or kernels may still be at work';
}
