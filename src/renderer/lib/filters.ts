/** The list's filters, as their controls hold them. */
import { parseWhen, type RunFilter, type StateFilter } from '../../core/listing/filter.ts';
import { startOfDay } from '../../core/words/dates.ts';
import { kept } from './kept.svelte.ts';

export const ANY_ERROR = '*';
export const PERIODS = {
  '': 'Any date',
  today: 'Today',
  yesterday: 'Yesterday',
  week: 'Last 7 days',
  month: 'Last 30 days',
  between: 'Between…',
};

const NONE = {
  text: '',
  state: '' as StateFilter | '',
  place: '',
  error: '',
  period: '' as keyof typeof PERIODS,
  from: '',
  to: '',
};

export const filters = kept('filters', NONE);

export const clearFilters = (): void => void Object.assign(filters, NONE);

export const isFiltered = (): boolean =>
  !!(filters.text.trim() || filters.state || filters.place || filters.error || filters.period);

export function filterAt(now: number): RunFilter {
  const { text, state, place, error, period, from, to } = filters;
  const [since, until] = {
    '': [],
    today: [startOfDay(now)],
    yesterday: [startOfDay(now, -1), startOfDay(now)],
    week: [startOfDay(now, -6)],
    month: [startOfDay(now, -29)],
    between: [parseWhen(from, now)?.[0], parseWhen(to, now)?.[1]],
  }[period];
  return {
    text,
    states: state ? [state] : undefined,
    places: place ? [place] : undefined,
    error: error === ANY_ERROR ? '' : error || undefined,
    since,
    until,
    asShown: true,
  };
}
