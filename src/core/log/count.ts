/** A count as JSON carries it: a number, or a decimal string past 2^53. */
export type JsonCount = number | string;

export const MAX_COUNT = 2n ** 64n - 1n;

export function toJsonCount(count: bigint): JsonCount {
  return count <= Number.MAX_SAFE_INTEGER ? Number(count) : count.toString();
}

const MILLION = 1e6;
const FINE_PARTS = 1e12;

/** Rounded down, but not where a sum of tenths has fallen a hair short. */
export const wholePartOf = (value: number): number =>
  Number.isInteger(value) ? value : Math.floor(value + 0.5 / MILLION);

/** For comparing counts that may have fractions. */
export const inFineParts = (whole: bigint, fraction: number): bigint =>
  whole * BigInt(FINE_PARTS) + BigInt(Math.round(fraction * FINE_PARTS));

/** Rounded down, and 100 only once the run has ended with all its work done. */
export function percentOf(done: bigint, total: bigint | null, ended: boolean): number | null {
  if (total === null) return null;
  if (ended && done >= total) return 100;
  if (total === 0n) return null;
  return Math.min(99, Number((done * 100n) / total));
}
