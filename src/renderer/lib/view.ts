import { kept } from './kept.svelte.ts';

export const PAGES = ['Runs', 'Lab', 'Doctor', 'Settings'] as const;

/** Where the user is. */
export const view = kept('view', {
  page: 'Runs' as (typeof PAGES)[number],
  selectedId: null as string | null,
  openId: null as string | null,
  filter: '',
});

export function openRun(id: string): void {
  view.page = 'Runs';
  view.selectedId = view.openId = id;
}
