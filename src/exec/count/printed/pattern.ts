/** Makes a user's pattern take each number whole, however it is printed. */
import { anyNumber } from './numbers.ts';

const CLASS = String.raw`\[(?:\\.|[^\]\\])*\]`;
const DIGITS = String.raw`(?:\\[d.+-]|\[(?:\\[d.+-]|0-9|[-+.,:_eEdD])+\]|[-eE:*+?])+`;
/** An escape, a class, a group that only takes digits and marks, any group's opening, or spaces. */
const PIECES = new RegExp(
  String.raw`\\.|${CLASS}|\((?:\?<(?<name>\w+)>|(?!\?))(?:(?<digits>${DIGITS})\))?| +(?![ *+?{])`,
  'g',
);
/** As in "(\d+),(\d+)", where the mark parts two numbers. */
const PARTED_AFTER = /^\\?[,.:](?:\(|\\d|\[|\\S)/;
const PARTED_BEFORE = /(?:[)+*\]\d])\\?[,.:]$/;
const AFTER_THE_WORD_EPOCH = /poch(?:\\s|[^A-Za-z()])*$/i;

export interface Pattern {
  /** Both have the groups `done`, `total`, `epoch` and `epochs`, and values'. */
  usual: RegExp;
  joiningSpaces: RegExp;
  isAscii: boolean;
}

/** Throws a SyntaxError for one that is no regular expression. Null if it has no group for a count. */
export function patternOf(typed: string): Pattern | null {
  const source = typed.replaceAll('(?P<', '(?<'); // Python's syntax for a named group
  const given = Object.keys(new RegExp(`${new RegExp(source).source}|`).exec('')?.groups ?? {});
  const [usual, joiningSpaces] = [false, true].map(
    (joins) => new RegExp(widened(source, given, anyNumber(joins)), 'g'),
  ) as [RegExp, RegExp];
  const hasCount = /\(\?<(done|epoch)>/.test(usual.source);
  return hasCount ? { usual, joiningSpaces, isAscii: !/[^ -~]/.test(source) } : null;
}

function widened(source: string, given: string[], number: string): string {
  const groups = [...source.matchAll(PIECES)].filter(([piece]) => piece.startsWith('('));
  const unnamed = groups.filter((group) => !group.groups?.name);
  const names = ['done', 'total'].filter((name) => !given.includes(name));
  // In "Epoch (\d+)/(\d+)" the count is that of epochs.
  const isEpoch =
    names[0] === 'done' &&
    !given.some((name) => /^(epochs?|total)$/.test(name)) &&
    AFTER_THE_WORD_EPOCH.test(source.slice(0, unnamed[0]?.index ?? 0));
  if (isEpoch) names.splice(0, 2, 'epoch', 'epochs');

  return source.replace(PIECES, (piece, name?: string, digits?: string, at = 0) => {
    if (piece.startsWith(' ')) return String.raw`\s+`;
    if (!piece.startsWith('(')) return piece;
    name ??= names.shift();
    const opening = name ? `(?<${name}>` : '(';
    const isParted =
      PARTED_AFTER.test(source.slice(at + piece.length)) || PARTED_BEFORE.test(source.slice(0, at));
    const isNumber = !!digits && /\\d|0-9/.test(digits) && !isParted;
    // A number is often padded, as in "2001/ 5000".
    const padding = /(^|[ (|]|\\s[*+]?)$/.test(source.slice(0, at)) ? '' : ' *';
    if (isNumber) return `${padding}${opening}${number})`;
    return digits ? `${opening}${digits})` : opening;
  });
}
