/** Where long names begin alike, as a sweep's do, finds the part that tells each from the rest. */

/** A name that differs this early is cut at its end, as usual. */
const LEAST_SHARED = 16;
/** A grid's names differ in several places. An earlier one is kept too, if the rest is this short. */
const MOST_KEPT = 32;
const MOST_NEIGHBOURS = 32;

function sharedLength(a: string, b = ''): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A value keeps its flag, and a long path only its last part. */
const wordAt = (name: string, at: number): number =>
  name.slice(0, at).search(/(?<=\s)-\S{1,16}[ =]\S{0,16}$|[\p{L}\p{N}.]{0,16}$/u);

/** For each name that needs it: where the word begins from which on it tells itself from its likes. */
export function distinctStarts(names: Iterable<string>): Map<string, number> {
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
      const [last, ...earlier] = [...forks]
        .filter((shared) => shared >= LEAST_SHARED)
        .sort((a, b) => b - a)
        .map((shared) => wordAt(name, shared))
        .filter((start) => start >= LEAST_SHARED);
      const start = earlier.findLast((one) => name.length - one <= MOST_KEPT) ?? last;
      return start ? [[name, start] as const] : [];
    }),
  );
}
