export interface Row {
  what: string;
  value: number;
  unit: string;
  /** The target. `atLeast` is for the few figures where more is better. */
  atMost?: number;
  atLeast?: number;
  /** What it was measured beside, or how. */
  beside?: string;
}

export interface Benchmark {
  needsGpu?: boolean;
  measure(machine: { hasGpu: boolean }): Promise<Row[]> | AsyncIterable<Row>;
}

export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const value = sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
  if (value === undefined) throw new Error('Nothing was measured.');
  return value;
}

export const median = (values: number[]): number => quantile(values, 0.5);
export const mean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;
export const digits = (value: number): string => String(Number(value.toPrecision(4)));
export const formatRange = (values: number[]): string =>
  `${digits(Math.min(...values))}–${digits(Math.max(...values))}`;

export function missesTarget({ value, atMost = Infinity, atLeast = -Infinity }: Row): boolean {
  return !(value <= atMost && value >= atLeast);
}

export function formatRow(row: Row): string {
  const { what, value, unit, atMost, atLeast, beside = '' } = row;
  const bound =
    atMost !== undefined && atLeast !== undefined
      ? `${atLeast}–${atMost}`
      : atMost !== undefined
        ? `≤ ${atMost}`
        : atLeast !== undefined
          ? `≥ ${atLeast}`
          : '';
  const verdict = bound && `${missesTarget(row) ? 'MISSED' : 'met'} ${bound}`;
  return `  ${what.padEnd(58)} ${`${digits(value)} ${unit}`.padEnd(15)}${verdict.padEnd(18)}${beside}`;
}
