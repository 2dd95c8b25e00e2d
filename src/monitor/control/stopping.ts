/** Asking a run to stop, and making it. */
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf, UserError } from '../../system/user-error.ts';
import { writerStatus } from '../../system/writer-process.ts';
import type { FollowedRun } from '../follow/followed-run.ts';
import { endAbandonedLog, type Ending } from './abandoned-log.ts';
import { tryEach } from './try-each.ts';

export const FORCE_STOPPED: Ending = {
  outcome: 'cancelled',
  note: 'It was force-stopped: its process was killed.',
};

/** In the cancel file, this tells the process's parent that the kill was meant, not a crash. */
const FORCE_MARK = 'force\n';
const DEATH_WAIT_MS = 10_000;
const PARENT_WAIT_MS = 300;

export async function requestCancel(run: FollowedRun, { force = false } = {}): Promise<void> {
  if (run.mirror) {
    await run.mirror.requestCancel();
    return run.noteCancelRequest();
  }
  try {
    await writeFile(run.files.cancel, force ? FORCE_MARK : '', { flag: 'a' });
  } catch (error) {
    throw new UserError(
      `Cannot create ${run.files.cancel}: ${causeOf(error)}. Cancelling needs write access to the run’s folder.`,
    );
  }
  run.noteCancelRequest();
}

/** Those that have ended are left alone. */
export function cancelRuns(runs: FollowedRun[]): Promise<void> {
  return tryEach(
    runs.filter(({ settled }) => !settled),
    requestCancel,
  );
}

export async function wasForceStopped(run: FollowedRun): Promise<boolean> {
  const request = await readFile(run.files.cancel, 'utf8').catch(() => '');
  return request.startsWith(FORCE_MARK);
}

/** Kills a writer that is not our child, once it is proven to be that very process. */
export async function killWriter(run: FollowedRun): Promise<void> {
  const { start } = run.tracker;
  const status = start && !run.mirror ? writerStatus(start, run.files) : 'unknown';
  if (!start?.pid || status === 'unknown') {
    throw new UserError(
      `The process of run ${run.id} cannot be found from here${start?.host ? ` (it started on ${start.host})` : ''}. Stop it where it runs.`,
    );
  }
  if (status === 'gone') throw new UserError(`The process of run ${run.id} has already gone.`);
  await requestCancel(run, { force: true });
  try {
    process.kill(start.pid, 'SIGKILL');
  } catch (error) {
    throw new UserError(`Cannot kill process ${start.pid}: ${causeOf(error)}. Ask its owner.`);
  }
  for (
    const began = performance.now();
    writerStatus(start, run.files) !== 'gone';
    await sleep(20)
  ) {
    if (performance.now() - began > DEATH_WAIT_MS) {
      throw new UserError(
        `Process ${start.pid} was killed, but the driver still holds it. Look for Xid messages in dmesg.`,
      );
    }
  }
  await sleep(PARENT_WAIT_MS); // a monitor that started it ends the log itself
  await endAbandonedLog(run, FORCE_STOPPED);
}
