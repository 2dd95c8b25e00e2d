/** Deleting and exporting the runs that the user has chosen, with those that fold under them. */
import { join } from 'node:path';
import type { BrowserWindow } from 'electron';
import type { Argument } from '../core/contracts/app-contract.ts';
import { whyNotDeletable } from '../core/listing/actions.ts';
import { familiesOf, runsInside } from '../core/listing/arrangement.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { tryEach } from '../monitor/control/try-each.ts';
import type { Monitor } from '../monitor/monitor.ts';
import type { SavedFile } from '../monitor/saved-files.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import { chooseFolder, saveAs, saveTo } from './file-dialogs.ts';

const NAMED_RUNS = 5;

function namesOf(runs: Snapshot[]): string {
  const names = runs.slice(0, NAMED_RUNS).map(({ name }) => `“${name}”`);
  return `${names.join(', ')}${runs.length > NAMED_RUNS ? ` and ${runs.length - NAMED_RUNS} more` : ''}`;
}

export async function deleteRuns(
  window: BrowserWindow,
  monitor: Monitor,
  { ids, hiddenIds }: Argument<'deleteRuns'>,
): Promise<void> {
  const chosen = ids.map((id) => monitor.snapshot(id));
  const [refusal] = chosen.flatMap((run) => whyNotDeletable(run, monitor.hosts()) ?? []);
  if (refusal) throw new UserError(refusal);
  const within = runsInside(ids, familiesOf(monitor.snapshots()));
  const all = new Set([...ids, ...within.map(({ id }) => id)]);

  const inside = all.size > ids.length ? ` So are the ${all.size - ids.length} runs inside.` : '';
  const isOne = chosen.length === 1;
  const hidden = hiddenIds.map((id) => monitor.snapshot(id));
  const which = isOne
    ? 'which is'
    : `${hidden.length} of which ${hidden.length > 1 ? 'are' : 'is'}`;
  const [outOfSight, hiddenNames] = hidden.length
    ? [
        `, ${which} out of sight`,
        `\n\nTicked, but filtered out or folded away: ${namesOf(hidden)}.`,
      ]
    : ['', ''];
  const agreed = await confirm(window, {
    message: `Delete ${isOne ? namesOf(chosen) : `${chosen.length} runs`}${outOfSight}?`,
    detail: `${isOne ? 'Its log and its results' : `The logs and results of ${namesOf(chosen)}`} are removed for good.${inside}${hiddenNames}`,
    action: 'Delete',
  });
  // A job's row takes its ranks with it.
  if (agreed)
    await tryEach([...all], async (id) => void (monitor.has(id) && (await monitor.delete(id))));
}

/** Several go into a folder. */
export async function saveFiles(window: BrowserWindow, files: SavedFile[]): Promise<string | null> {
  const [first] = files;
  if (first && files.length === 1) return saveAs(window, first).then(() => null);
  const folder = await chooseFolder(window);
  if (!folder) return null;
  await tryEach(files, ({ name, content }) => saveTo(join(folder, name), content));
  return `${files.length} files were saved in ${folder}.`;
}
