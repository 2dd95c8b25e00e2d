/** Removing logs from the folder. */
import { rm } from 'node:fs/promises';
import { MAX_LINE_BYTES } from '../../core/log/schema.ts';
import { isLive } from '../../core/verdict/state.ts';
import { causeOf, UserError } from '../../system/user-error.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import { sliceOf } from '../../follow/side-files.ts';

/** A file with no start line is ours only by a random name. */
export const isOnlyALog = (run: FollowedRun): boolean =>
  run.tracker.start ? !run.holdsOtherData : run.names.areOurs;

/** What we read earlier may be out of date: the job can write a file of its own under a chosen id. */
async function wasOverwritten({ files, fileName, names, tracker }: FollowedRun): Promise<boolean> {
  if (!tracker.start || names.stem === fileName) return false;
  const head = await sliceOf(files.log, () => 0, MAX_LINE_BYTES);
  return !!head && !head.bytes.includes(names.stem);
}

async function deleteRun(run: FollowedRun): Promise<void> {
  if (run.mirror) throw new UserError(`Run ${run.id} is on another machine. Delete its log there.`);
  await run.refresh();
  if (!isOnlyALog(run) || (await wasOverwritten(run))) {
    throw new UserError(
      `${run.files.log} may be a file of your own, so it was not deleted. If it is not, remove it by hand.`,
    );
  }
  const { state, name, canForceStop } = run.snapshot();
  if (isLive(state) || canForceStop) {
    throw new UserError(`“${name}” has not ended, so it was not deleted. Stop it first.`);
  }
  try {
    const paths = run.names.areOurs ? Object.values(run.files) : [run.files.log];
    for (const path of paths) await rm(path as string, { force: true });
  } catch (error) {
    throw new UserError(`Cannot delete ${run.files.log}: ${causeOf(error)}.`);
  }
}

/** Deletes a run, or all of a job's ranks. */
export async function deleteRuns(
  runs: FollowedRun[],
  onDeleted: (id: string) => void,
): Promise<void> {
  if (runs.length > 1 && runs.some((run) => isLive(run.snapshot().state))) {
    throw new UserError('Some of its ranks have not ended, so none was deleted. Stop it first.');
  }
  for (const run of runs) {
    await deleteRun(run);
    onDeleted(run.id);
  }
}
