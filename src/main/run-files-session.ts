/** Deleting and exporting the runs that the user has chosen, with those that fold under them. */
import { join } from 'node:path';
import type { BrowserWindow } from 'electron';
import type { Argument } from '../core/contracts/app-contract.ts';
import { whyNotDeletable } from '../core/listing/actions.ts';
import { familiesOf } from '../core/listing/arrangement.ts';
import { isJobRow, type Snapshot } from '../core/snapshot/snapshot.ts';
import { tryEach } from '../monitor/control/try-each.ts';
import type { ExportFormat } from '../follow/export.ts';
import type { Monitor } from '../monitor/monitor.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import { chooseFolder, fileNameOf, saveAs, saveTo } from './file-dialogs.ts';

const NAMED_RUNS = 5;

const stemOf = ({ name, id }: Snapshot): string => `${name.slice(0, 40)}-${id}`;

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
  const families = familiesOf(monitor.snapshots());
  const all = new Set(ids);
  for (const id of all) for (const one of families.get(id) ?? []) all.add(one.id);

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

/** Several go into a folder, a file for each. A job of ranks is several. */
export async function exportRuns(
  window: BrowserWindow,
  monitor: Monitor,
  { ids, format }: { ids: string[]; format: ExportFormat },
): Promise<string | null> {
  const families = familiesOf(monitor.snapshots());
  const runs = ids
    .map((id) => monitor.snapshot(id))
    .flatMap((run) => (isJobRow(run) ? (families.get(run.id) ?? []) : run));
  const [first] = runs;
  if (first && runs.length === 1) {
    await saveAs(window, stemOf(first), format, monitor.export(first.id, format));
    return null;
  }
  const folder = await chooseFolder(window);
  if (!folder) return null;
  await tryEach(runs, (run) =>
    saveTo(join(folder, fileNameOf(stemOf(run), format)), monitor.export(run.id, format)),
  );
  return `${runs.length} files were saved in ${folder}.`;
}

export const saveOutput = (window: BrowserWindow, monitor: Monitor, id: string): Promise<void> =>
  saveAs(window, stemOf(monitor.snapshot(id)), 'txt', monitor.plainOutput(id));
