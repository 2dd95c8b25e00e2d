/** Where long names begin alike, as a sweep's do, finds the part that tells each from the rest. */

/** A name that differs this early is cut at its end, as usual. */
const LEAST_SHARED = 16;
/** A grid's names differ in several places. Earlier ones are kept too, up to this length in all. */
const MOST_KEPT = 36;
const MOST_NEIGHBOURS = 32;

function sharedLength(a: string, b = ''): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A value keeps its flag, and a long path only its last part. */
const wordAt = (name: string, at: number): number =>
  name.slice(0, at).search(/(?<=\s)-\S{1,16}[ =]\S{0,16}$|[\p{L}\p{N}.]{0,16}$/u);

export interface PartedName {
  /** May be cut at its end. */
  shared: string;
  distinct: string;
}

/** `starts` are those of the words in which it differs from others, last first. */
function parted(name: string, [last = 0, ...earlier]: number[]): PartedName {
  let [from, distinct] = [last, name.slice(last)];
  for (const start of earlier) {
    const between = name.slice(start, from);
    const word = /^(-\S+ )?\S* ?/.exec(between)?.[0] ?? '';
    const longer = `${word}${word === between ? '' : '… '}${distinct}`;
    if (longer.length > MOST_KEPT) break;
    [from, distinct] = [start, longer];
  }
  return { shared: name.slice(0, from), distinct };
}

/** For each name that needs it. */
export function partedNames(names: Iterable<string>): Map<string, PartedName> {
  const sorted = [...new Set(names)].sort();
  const withNext = sorted.map((name, at) => sharedLength(name, sorted[at + 1]));
  return new Map(
    sorted.flatMap((name, at) => {
      const sides = [
        withNext.slice(Math.max(0, at - MOST_NEIGHBOURS), at).reverse(),
        withNext.slice(at, at + MOST_NEIGHBOURS),
      ];
      const forks = new Set<number>();
      for (const side of sides) {
        let shared = Infinity;
        for (const length of side) forks.add((shared = Math.min(shared, length)));
      }
      const starts = [...forks]
        .filter((shared) => shared >= LEAST_SHARED)
        .sort((a, b) => b - a)
        .map((shared) => wordAt(name, shared))
        .filter((start) => start >= LEAST_SHARED);
      return starts.length > 0 ? [[name, parted(name, starts)] as const] : [];
    }),
  );
}
