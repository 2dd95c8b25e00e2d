import type { Snapshot } from '../snapshot/snapshot.ts';
import { formatDuration, formatRate } from './format.ts';

/** By rate, since the two may differ in size. */
export function formatComparison(run: Snapshot, other: Snapshot): string {
  const facts = `${formatRate(other.rate)} in ${formatDuration(other.elapsedSeconds)}`;
  if (!run.rate || !other.rate || run.unit !== other.unit) return facts;
  const ratio = run.rate / other.rate;
  const percent = Math.round(Math.abs(ratio - 1) * 100);
  if (percent < 2) return `${facts}; this one is as fast`;
  if (ratio >= 2) return `${facts}; this one is ${Number(ratio.toPrecision(2))} times as fast`;
  return `${facts}; this one is ${percent}% ${ratio > 1 ? 'faster' : 'slower'}`;
}
