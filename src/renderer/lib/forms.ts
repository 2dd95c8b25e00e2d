/** What the user has typed, kept while they look elsewhere. */
import { DEFAULT_SECONDS, type WorkloadName } from '../../core/contracts/workloads.ts';
import { DEFAULT_KNOBS } from '../../core/lab/lane.ts';
import { kept } from './kept.svelte.ts';

/** The form that starts a workload. `device` is 'auto', 'cpu' or a GPU's index. */
export const draft = kept('draft', {
  workload: 'photons' as WorkloadName,
  device: 'auto',
  seconds: String(DEFAULT_SECONDS),
});

export const command = kept('command', { line: '', folder: '', blocks: false });

/** The name of the host that the dialog is to edit. Null adds one. */
export const hostForm = kept('host', { editedName: null as string | null });

export const knobs = kept('knobs', DEFAULT_KNOBS);
