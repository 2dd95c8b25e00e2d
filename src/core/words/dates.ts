/** Days and times of day, in the user's own time zone. */
import { UNKNOWN } from './format.ts';

/** A shorter wait is easier to picture as a length. */
const SAY_THE_END_FROM_SECONDS = 600;

const inStyle = (style: Intl.DateTimeFormatOptions): ((at: number) => string) => {
  let format: Intl.DateTimeFormat | undefined; // slow to make
  return (at) => (format ??= new Intl.DateTimeFormat(undefined, style)).format(at);
};
export const formatTimeOfDay = inStyle({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const weekday = inStyle({ weekday: 'short' });
const shortDate = inStyle({ month: 'short', day: 'numeric' });
const dateWithYear = inStyle({ year: 'numeric', month: 'short', day: 'numeric' });
const longDate = inStyle({ weekday: 'long', month: 'long', day: 'numeric' });

/** The midnight before `at`, moved by so many days. Not all days have 24 hours. */
export function startOfDay(at: number, daysLater = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater).getTime();
}

const isThisYear = (at: number, now: number): boolean =>
  new Date(at).getFullYear() === new Date(now).getFullYear();

export function formatDay(at: number, now: number): string {
  if (startOfDay(at) === startOfDay(now)) return 'Today';
  if (startOfDay(at) === startOfDay(now, -1)) return 'Yesterday';
  return isThisYear(at, now) ? longDate(at) : dateWithYear(at);
}

/** Empty for today. */
export function formatShortDay(at: number, now: number): string {
  if (startOfDay(at) === startOfDay(now)) return '';
  return isThisYear(at, now) ? shortDate(at) : dateWithYear(at);
}

/** "14:32", "Tue 09:10" or "Jan 9". Null for a time left that is short or unknown. */
export function formatEnd(etaSeconds: number | null, now: number): string | null {
  if (etaSeconds === null || etaSeconds < SAY_THE_END_FROM_SECONDS || etaSeconds > 1e8) return null;
  const at = now + etaSeconds * 1000;
  if (at < startOfDay(now, 1)) return formatTimeOfDay(at);
  return at < startOfDay(now, 7)
    ? `${weekday(at)} ${formatTimeOfDay(at)}`
    : formatShortDay(at, now);
}

/** 2026-03-05 14:32, which is also how a filter takes it. */
export function formatStart(startedAt: string | null): string {
  if (!startedAt) return UNKNOWN;
  const date = new Date(startedAt);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace('T', ' ');
}
