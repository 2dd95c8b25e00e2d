/** JSON as other languages write it. */

// JSON.parse would round these past 2^53.
const LONG_INTEGER = /("(?:done|total|initial|value)"\s*:\s*)(-?\d{16,})(?=\s*[,}])/g;
// Python's json module writes these words bare. Strings are matched so as to be passed over.
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)/g;

/** A number that JavaScript's JSON cannot carry comes back as a string. */
export function parseObject(line: string): Record<string, unknown> | null {
  if (!line.startsWith('{')) return null;
  const exact = line.replace(LONG_INTEGER, (whole, key: string, digits: string) =>
    Number.isSafeInteger(Number(digits)) ? whole : `${key}"${digits}"`,
  );
  return (
    tryParse(exact) ??
    tryParse(exact.replace(STRING_OR_NON_FINITE, (whole, word) => (word ? `"${whole}"` : whole)))
  );
}

function tryParse(json: string): Record<string, unknown> | null {
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    return null;
  }
}
