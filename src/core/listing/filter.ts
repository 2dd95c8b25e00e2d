/** Which runs to show, in the window and in `list` alike. */
import { parseLimit } from '../log/duration.ts';
import { isLive, RUN_STATES, stateWord } from '../verdict/state.ts';
import { startOfDay } from '../words/dates.ts';
import { formatDevice, formatError } from '../words/format.ts';
import { asideOf, remarksOn } from '../words/remarks.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

export const STATE_FILTERS = ['live', ...RUN_STATES] as const;
export type StateFilter = (typeof STATE_FILTERS)[number];
/** The place of the monitor's own folder. */
export const HERE = 'here';

/** A part that is left out lets every run through. */
export interface RunFilter {
  /** Words, which must all be found. */
  text?: string;
  states?: StateFilter[];
  places?: string[];
  /** A part of its error. The empty text stands for any. */
  error?: string;
  /** By when it started, in milliseconds. `until` is the first moment that is too late. */
  since?: number;
  until?: number;
  /** For the window: words count only in what a row shows, and a run is of every day on which it ran. */
  asShown?: boolean;
}

const errorOf = ({ error, job }: Snapshot): string | null =>
  error ? formatError(error) : (job?.reason ?? null);

/** "Exit code 1" is not in "Exit code 127". */
function hasError(run: Snapshot, text: string): boolean {
  const parts = errorOf(run)?.toLowerCase().split(text.toLowerCase()) ?? [];
  return text === ''
    ? parts.length > 0
    : parts.slice(1).some((after) => !(/\d$/.test(text) && /^\d/.test(after)));
}

export function hasWords(run: Snapshot, { text = '', asShown }: RunFilter): boolean {
  if (!text.trim()) return true;
  const { name, state, host, id, place, command } = run;
  const fields = asShown
    ? [stateWord(run), place?.split('/').at(-1), asideOf(run)]
    : [state, host, id, place, command?.folder, errorOf(run), ...remarksOn(run)];
  const searched = [name, formatDevice(run), ...fields].join(' ').normalize('NFKC').toLowerCase();
  return text
    .normalize('NFKC')
    .toLowerCase()
    .split(/\s+/)
    .every((word) => searched.includes(word));
}

export function matches(run: Snapshot, filter: RunFilter): boolean {
  const { states, places, error, since, until, asShown } = filter;
  const began = (): number => Date.parse(run.startedAt ?? '');
  return (
    (!states || states.some((one) => (one === 'live' ? isLive(run.state) : one === run.state))) &&
    (!places || places.includes(run.place ?? HERE)) &&
    (error === undefined || hasError(run, error)) &&
    (since === undefined || began() + (asShown ? 1000 * (run.elapsedSeconds ?? 0) : 0) >= since) &&
    (until === undefined || began() < until) &&
    hasWords(run, filter)
  );
}

export const WHEN_RULE =
  'Give a date such as 2026-03-05 or "2026-03-05 14:30", today, yesterday, or an age such as 12h or 7d.';

/** The stretch of time that a text names: a whole day, or a moment. Null for 3/5/2026, which is two. */
export function parseWhen(typed: string, now: number): [from: number, to: number] | null {
  const text = typed.normalize('NFKC').trim().toLowerCase();
  const dayOf = (at: number): [number, number] => [startOfDay(at), startOfDay(at, 1)];
  if (text === 'today') return dayOf(now);
  if (text === 'yesterday') return dayOf(startOfDay(now, -1));
  const [, year, month, day, time] =
    /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:t|\s+)(\d\d?:.+))?$/.exec(text) ?? [];
  if (!year) {
    const age = /[a-z]/.test(text) ? parseLimit(text.replace(/\s+ago$/, '')) : null;
    return age === null ? null : [now - age * 1000, now - age * 1000];
  }
  const date = new Date(Number(year), Number(month) - 1, Number(day));
  if (date.getMonth() !== Number(month) - 1) return null;
  if (!time) return dayOf(date.getTime());
  const at = Date.parse(`${year}/${month}/${day} ${time}`);
  return Number.isNaN(at) ? null : [at, at];
}
