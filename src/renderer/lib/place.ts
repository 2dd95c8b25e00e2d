import { DEFAULT_KNOBS } from '../../core/lab/lane.ts';
import { DEFAULT_SECONDS, type WorkloadName } from '../../core/workloads.ts';
import { kept } from './kept.svelte.ts';

export const PAGES = ['Runs', 'Lab', 'Doctor', 'Settings'] as const;

/** Where the user is. */
export const place = kept('place', {
  page: 'Runs' as (typeof PAGES)[number],
  selectedId: null as string | null,
  openId: null as string | null,
  filter: '',
});

/** The launcher's form. `device` is 'auto', 'cpu' or a GPU's index. */
export const draft = kept('draft', {
  workload: 'photons' as WorkloadName,
  device: 'auto',
  seconds: String(DEFAULT_SECONDS),
});

export const command = kept('command', { line: '', folder: '', blocks: true });

export const knobs = kept('knobs', DEFAULT_KNOBS);

export function openRun(id: string): void {
  place.page = 'Runs';
  place.selectedId = place.openId = id;
}
