/** A run's values, in the window and the terminal alike. */
import type { Convergence, Snapshot, Value } from '../snapshot/snapshot.ts';

export function formatValue(value: Value): string {
  if (typeof value === 'string') return value;
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  return isPlain
    ? String(Number(value.toPrecision(4)))
    : Number(value.toPrecision(3)).toExponential().replace('+', '');
}

/** The one that converges comes first, and then a loss. */
export function valuesInOrder({ values, convergence }: Snapshot): [name: string, value: Value][] {
  const rank = (name: string): number => (name === convergence?.name ? 0 : name === 'loss' ? 1 : 2);
  return Object.entries(values).sort(([a], [b]) => rank(a) - rank(b));
}

const TRENDS = { levelled: 'has levelled off', diverging: 'is diverging' };

export const formatTrend = (convergence: Convergence | null): string | null =>
  convergence?.trend === 'levelled' || convergence?.trend === 'diverging'
    ? `${convergence.name} ${TRENDS[convergence.trend]}`
    : null;

/** "loss 0.123, accuracy 0.9" */
export function formatValues(run: Snapshot, most: number): string {
  const shown = valuesInOrder(run)
    .slice(0, most)
    .map(([name, value]) => `${name} ${formatValue(value)}`);
  return [...shown, formatTrend(run.convergence)].filter(Boolean).join(', ');
}
