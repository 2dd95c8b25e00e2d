/** Asking a run to stop, and making it. */
import { spawnSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLive } from '../../core/verdict/state.ts';
import {
  describeProcesses,
  freeze,
  isAlive,
  signal,
  STOP_GRACE_MS,
  treeOf,
  type Process,
} from '../../system/process-tree.ts';
import { CANCEL_MARKS } from '../../system/run-files.ts';
import { causeOf, codeOf, UserError } from '../../system/user-error.ts';
import { writerStatus } from '../../system/writer-process.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import { endAbandonedLog, type Ending } from './abandoned-log.ts';
import { endFrozenLog, runsWrittenBy } from './frozen-logs.ts';
import { tryEach } from './try-each.ts';

export const FORCE_STOPPED: Ending = {
  outcome: 'cancelled',
  note: 'It was force-stopped: its process was killed, with all that it had started.',
};

const DEATH_WAIT_MS = 10_000;
const PARENT_WAIT_MS = 300;

export async function requestCancel(
  run: FollowedRun,
  kind: keyof typeof CANCEL_MARKS = 'plain',
): Promise<void> {
  await run.refuseIfCopy();
  if (run.mirror) {
    await run.mirror.requestCancel();
    return run.noteCancelRequest();
  }
  try {
    await writeFile(run.files.cancel, run.names.areOurs ? CANCEL_MARKS[kind] : '', { flag: 'a' });
  } catch (error) {
    throw new UserError(
      `Cannot create ${run.files.cancel}: ${causeOf(error)}. Cancelling needs write access to the run’s folder.`,
    );
  }
  run.noteCancelRequest();
}

/** Those that have ended are left alone. */
export function cancelRuns(runs: FollowedRun[], kind?: 'stalled'): Promise<void> {
  return tryEach(
    runs.filter(({ settled }) => !settled),
    (run) => requestCancel(run, kind),
  );
}

/** For runs that have been asked to stop. */
export async function killAfterGrace(runs: FollowedRun[]): Promise<void> {
  const left = (): FollowedRun[] => runs.filter((run) => isLive(run.snapshot().state));
  const until = performance.now() + STOP_GRACE_MS;
  while (left().length > 0 && performance.now() < until) await sleep(50);
  await tryEach(left(), killWriter);
}

/** Ends the log of our own child, just before we kill it. */
export async function endBeforeKill(run: FollowedRun): Promise<void> {
  const { start } = run.tracker;
  if (!start?.pid || writerStatus(start, run.files) !== 'alive') return;
  if (signal({ pid: start.pid }, 'SIGSTOP')) await endFrozenLog(run, FORCE_STOPPED);
}

export async function wasForceStopped(run: FollowedRun): Promise<boolean> {
  const request = await readFile(run.files.cancel, 'utf8').catch(() => '');
  return request.includes(CANCEL_MARKS.force);
}

/** Kills a writer that is not our child, once it is proven to be that very process, and all that it started. */
export async function killWriter(run: FollowedRun): Promise<void> {
  await run.refuseIfCopy();
  const { start } = run.tracker;
  const status = start && !run.mirror ? writerStatus(start, run.files) : 'unknown';
  if (!start?.pid || status === 'unknown') {
    throw new UserError(
      `The process of run ${run.id} cannot be found from here${start?.host ? ` (it started on ${start.host})` : ''}. Stop it where it runs.`,
    );
  }
  const writer = { pid: start.pid, birth: start.pidBirth ?? '' };
  const tree = await treeOf(writer);
  if (status === 'gone' && tree.length === 0) {
    throw new UserError(`The process of run ${run.id} has already gone.`);
  }
  const fellows = await runsWrittenBy(tree, run);
  await requestCancel(run, 'force');

  const others = freeze(tree).filter(({ pid }) => pid !== writer.pid);
  const outOfReach = others.filter((one) => !signal(one, 'SIGSTOP') && isAlive(one));
  const note = outOfReach.length > 0 ? leftOver(outOfReach) : FORCE_STOPPED.note;
  // The wrapper goes on watching what is left, so that the run can still be stopped.
  const staysWatching = outOfReach.length > 0 && !!run.snapshot().activity && status !== 'gone';
  const spared = [...outOfReach, ...(staysWatching ? [writer] : [])].map(({ pid }) => pid);
  const dying = [run, ...fellows].filter(
    ({ tracker }) => !spared.includes(tracker.start?.pid ?? 0),
  );
  const ending = { ...FORCE_STOPPED, note };
  await Promise.all(dying.map((one) => endFrozenLog(one, ending)));
  for (const one of others) signal(one, 'SIGKILL');
  if (staysWatching && signal(writer, 'SIGCONT')) throw new UserError(note);
  if (status !== 'gone') kill(writer.pid);
  const isGone = (): boolean => writerStatus(start, run.files) === 'gone';
  const killed = others.filter((one) => !outOfReach.includes(one));
  for (const began = performance.now(); !isGone() || killed.some(isAlive); await sleep(20)) {
    if (performance.now() - began < DEATH_WAIT_MS) continue;
    throw new UserError(
      `${describeProcesses([writer, ...killed].filter(isAlive)) || `Process ${writer.pid}`} was killed, but a driver still holds it. Look for Xid messages in dmesg.`,
    );
  }
  // Windows cannot freeze a process, and one that is inside a driver does not stop.
  if (!run.settled) await sleep(PARENT_WAIT_MS); // a monitor that started it ends the log itself
  await tryEach(dying, (one) => endAbandonedLog(one, ending));
  if (outOfReach.length > 0) throw new UserError(note);
}

const leftOver = (left: Process[]): string =>
  `It was force-stopped, but these belong to another user and are still running: ${describeProcesses(left)}. Kill them as that user.`;

function kill(pid: number): void {
  const wholeTree = ['/T', '/F', '/PID', String(pid)];
  if (
    process.platform === 'win32' &&
    spawnSync('taskkill', wholeTree, { windowsHide: true }).status === 0
  )
    return;
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return;
    throw new UserError(`Cannot kill process ${pid}: ${causeOf(error)}. Ask its owner.`);
  }
}
