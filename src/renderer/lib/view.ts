import { NEWEST_FIRST } from '../../core/listing/arrangement.ts';
import { can } from './backend.ts';
import { kept } from './kept.svelte.ts';

const NEEDS = { Runs: 'attach', Lab: 'runLab', Doctor: 'runDoctor', Settings: 'settings' } as const;

export const PAGES = (Object.keys(NEEDS) as (keyof typeof NEEDS)[]).filter((page) =>
  can(NEEDS[page]),
);

/** Where the user is. */
export const view = kept('view', {
  page: 'Runs' as (typeof PAGES)[number],
  /** The row that the keys act on. */
  selectedId: null as string | null,
  openId: null as string | null,
  comparedIds: [] as string[],
  /** Null leaves it to whether the user has runs of their own. */
  showsLauncher: null as boolean | null,
});

/** How the list is set, and where it stands. */
export const list = kept('list', {
  sort: NEWEST_FIRST,
  unfoldedIds: [] as string[],
  tickedIds: [] as string[],
  /** The entry at the top, and how far it is scrolled out. */
  anchor: null as { key: string; offset: number } | null,
  /** A run that has just been started, and is to be shown once it is listed. */
  awaitedId: null as string | null,
});

export function openRun(id: string): void {
  view.page = 'Runs';
  view.selectedId = view.openId = id;
}

/** From a run to the comparison that it was opened from, or else to the list. */
export function goBack(): void {
  if (view.openId === null) view.comparedIds = [];
  view.openId = null;
}
