import { whyNotDeletable } from '../../core/listing/actions.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { attempt, tell } from './alert.svelte.ts';
import { can, request } from './backend.ts';
import { runs } from './runs.svelte.ts';
import { SERIES } from './series.ts';
import { view } from './view.ts';

export const MOST_COMPARED = SERIES.length;

export const isDeletable = (run: Snapshot): boolean =>
  can('deleteRuns') && !whyNotDeletable(run, runs.hosts);

/** `hiddenIds` are those among them that the list does not show. */
export async function deleteRuns(ids: string[], hiddenIds: string[] = []): Promise<void> {
  if (can('deleteRuns')) await attempt(request('deleteRuns', { ids: [...ids], hiddenIds }));
}

export async function askToCancel(id: string): Promise<void> {
  if (can('askToCancel')) await attempt(request('askToCancel', id));
}

export async function exportRuns(ids: string[], format: 'csv' | 'json'): Promise<void> {
  const saved = await attempt(request('exportRuns', { ids: [...ids], format }));
  if (saved) tell(saved);
}

export function compare(ids: string[]): void {
  [view.comparedIds, view.openId] = [[...ids], null];
}
