import { LONGEST_LIMIT_SECONDS, SHORTEST_LIMIT_SECONDS } from './protocol.ts';

const UNITS: [words: RegExp, seconds: number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
];
const NUMBER = String.raw`\d+(?:\.\d*)?|\.\d+`;
const PART = String.raw`(${NUMBER})\s*([a-z]+)\s*`;

export const LIMIT_RULE = 'Give 1 s to 1,000 days, such as 90s, 10m or 1h30m.';

/** A stall limit in seconds, as the SDKs read it too. Null for "10:00" and "1h30", which could be either of two. */
export function parseLimit(typed: string): number | null {
  const text = typed.trim().toLowerCase();
  const isBare = new RegExp(`^(?:${NUMBER})$`).test(text);
  if (!isBare && !new RegExp(`^(?:${PART})+$`).test(text)) return null;
  let seconds = isBare ? Number(text) : 0;
  for (const [, number, unit = ''] of text.matchAll(new RegExp(PART, 'g'))) {
    seconds += Number(number) * (UNITS.find(([words]) => words.test(unit))?.[1] ?? NaN);
  }
  return seconds >= SHORTEST_LIMIT_SECONDS && seconds <= LONGEST_LIMIT_SECONDS ? seconds : null;
}
