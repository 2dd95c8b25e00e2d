/** Nearly every line of a log is a sample in one spelling. Reading its digits in place is the quickest way. */
import type { Line } from './schema.ts';

const [OPENING, MIDDLE] = ['{"t":', ',"done":'];
const [ZERO, POINT, BRACE] = [48, 46, 125];
/** Up to here a double is exact, and so one division gives what Number() would. */
const MOST_DIGITS = 15;

/** Null for any other line. It lies between `from` and `to`. */
export function plainSample(text: string, from: number, to: number): Line<'sample'> | null {
  if (!text.startsWith(OPENING, from) || text.charCodeAt(to - 1) !== BRACE) return null;
  let at = from + OPENING.length;
  let t = 0;
  let scale = 0; // 0 until the point
  for (const last = at + MOST_DIGITS; at < last; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit >= 0 && digit <= 9) {
      t = t * 10 + digit;
      scale *= 10;
    } else if (digit === POINT - ZERO && scale === 0 && at > from + OPENING.length) scale = 1;
    else break;
  }
  if (at === from + OPENING.length || scale === 1 || !text.startsWith(MIDDLE, at)) return null;
  at += MIDDLE.length;
  if (at >= to - 1 || to - 1 - at > MOST_DIGITS) return null;
  let done = 0;
  for (; at < to - 1; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return null;
    done = done * 10 + digit;
  }
  return { type: 'sample', t: scale ? t / scale : t, done: BigInt(done) };
}
