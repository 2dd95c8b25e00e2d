/** Numbers as programs print them. */

const WHOLE = String.raw`\d+(?:[_'’\u00a0\u2009\u202f]\d{3}(?!\d))*`;
const MARKED = String.raw`(?:[.,]\d+)*`;
const ENDING = String.raw`(?:\.(?![\d.]|\s*$))?(?:[eEdD][-+]?\d+|[kKMG](?![A-Za-z]))?`;
const CLOCK = String.raw`\d+(?::\d\d){1,2}(?:[.,]\d+)?(?!\d)`;

/** A number with no sign, which is no clock time and has no plain space in it. */
export const PLAIN_NUMBER = WHOLE + MARKED + String.raw`(?:[eE][-+]?\d+|[kKM](?![A-Za-z]))?`;

/**
 * Any number, from its first character to its last. Groups of digits that a plain space parts, as in
 * 1 200, may as well be two numbers. They are taken only if the pattern needs it, unless `joinsSpaces`.
 */
export function anyNumber(joinsSpaces: boolean): string {
  const spaced = String.raw`(?: \d{3}(?!\d))*${joinsSpaces ? '' : '?'}`;
  const digits = String.raw`(?:${WHOLE}${spaced}${MARKED}|(?<!\.)\.\d+)${ENDING}`;
  const word = String.raw`(?<![A-Za-z])(?:[nN][aA][nN]|[iI][nN][fF](?:inity)?)(?![A-Za-z])`;
  return String.raw`(?:(?<![\w.-])[-+−])?(?<!\d[.,]?)(?:${CLOCK}|${digits}|${word})`;
}

const SUFFIXES: Partial<Record<string, number>> = { k: 1e3, K: 1e3, M: 1e6, G: 1e9 };
const NOTHING = /^(n\/?a|none|null|\?+|-*|-+:[-:.]*)$/i;
const PARTS = /^([-+]?)([\d.,]*\d[.]?)(?:[ed]([-+]?\d+))?([kKMG])?(?:%|m?s|it\/s)?$/i;

/** `none` is a placeholder, such as ffmpeg's N/A. */
export type Reading = { value: number; isClock?: boolean } | 'none' | 'unreadable';

/** Reads one program's numbers. "1,200" is a thousand and more, until it has printed such as "0,5". */
export class NumberReader {
  /** Set when a number that was read with a comma for thousands turns out to be in doubt. */
  doubted: string | null = null;
  #hasDecimalComma = false;
  #lastGrouped: string | null = null;

  /** `atLeast` is what a count or total is known to have reached, which tells 1.000 from 1. */
  read(printed: string, atLeast = 0): Reading {
    const text = printed
      .trim()
      .replace(/^(tensor\(|[(["'])+|[,;:|)\]"']+$|(?<=\D|\.\d+)\.$/g, '')
      .replace('−', '-')
      .replace(/(?<=\d)[_'’\s](?=\d{3}(?!\d))/g, '');
    if (NOTHING.test(text)) return 'none';
    if (/^[-+]?nan(\(\w*\)?)?$/i.test(text)) return { value: NaN };
    if (/^[-+]?inf(inity)?$/i.test(text)) return { value: text[0] === '-' ? -Infinity : Infinity };
    if (/^-?\d+(:\d\d){1,2}([.,]\d+)?$/.test(text)) return clockIn(text);
    const [, sign, digits, exponent = '0', suffix = ''] = PARTS.exec(text) ?? [];
    const scale = suffix ? SUFFIXES[suffix] : 1;
    const plain = digits && this.#withPoint(digits, atLeast);
    if (!plain || !scale) return 'unreadable';
    return { value: Number((Number(`${sign}${plain}e${exponent}`) * scale).toPrecision(15)) };
  }

  /** The digits with no mark but a decimal point. */
  #withPoint(digits: string, atLeast: number): string | null {
    const bare = digits.replace(/[.,]/g, '');
    if (/^[1-9]\d{0,2}(\.\d{3})+$/.test(digits)) {
      const isCountOfThousands = atLeast >= 10 * Number(digits) && Number.isInteger(atLeast);
      if (this.#hasDecimalComma || Number.isNaN(Number(digits)) || isCountOfThousands) return bare;
    }
    if (!digits.includes(',')) return Number.isNaN(Number(digits)) ? null : digits;
    const isInDoubt = /^[1-9]\d{0,2},\d{3}$/.test(digits);
    if (/^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$/.test(digits)) {
      if (isInDoubt && this.#hasDecimalComma) return digits.replace(',', '.');
      if (isInDoubt) this.#lastGrouped = digits;
      return digits.replaceAll(',', '');
    }
    if (!/^(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+$/.test(digits)) return null;
    if (!this.#hasDecimalComma) this.doubted = this.#lastGrouped;
    this.#hasDecimalComma = true;
    return digits.replaceAll('.', '').replace(',', '.');
  }
}

/** In seconds. ffmpeg prints a negative time until its first frame. */
function clockIn(text: string): Reading {
  if (text.startsWith('-')) return 'none';
  const parts = text.replace(',', '.').split(':');
  return { value: parts.reduce((sum, part) => sum * 60 + Number(part), 0), isClock: true };
}
