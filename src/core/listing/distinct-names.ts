/** Where long names begin alike, as a sweep's do, finds the part that tells each from the rest. */

/** A name that differs this early is cut at its end, as usual. */
const LEAST_SHARED = 16;

function sharedLength(a: string, b = ''): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** For each name that needs it: where the word begins in which it first differs from its likest. */
export function distinctStarts(names: Iterable<string>): Map<string, number> {
  const sorted = [...new Set(names)].sort();
  return new Map(
    sorted.flatMap((name, at) => {
      const shared = Math.max(
        sharedLength(name, sorted[at - 1]),
        sharedLength(name, sorted[at + 1]),
      );
      // A value keeps its flag, and a long path only its last part.
      const start = name
        .slice(0, shared)
        .search(/(?<=\s)-\S{1,16}[ =]\S{0,16}$|[\p{L}\p{N}.]{0,16}$/u);
      return start >= LEAST_SHARED ? [[name, start] as const] : [];
    }),
  );
}
