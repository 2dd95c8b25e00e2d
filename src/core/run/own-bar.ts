import { NO_ESTIMATE, type Estimate } from '../estimate/eta.ts';
import { percentOf } from '../log/count.ts';
import type { Line } from '../log/schema.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { Motion } from './motion.ts';

const inMillionths = (count: number): bigint => BigInt(Math.round(count * 1e6));

/** The bar that a command draws for itself. It stands beside the command's count of launches. */
export class OwnBar {
  private line: Line<'progress'> | null = null;
  private isOpen = false;
  private began = 0;
  private motion: Motion | null = null;

  take(line: Line<'progress'>): void {
    this.isOpen = line.bar !== null && line.done !== null;
    if (!this.isOpen) return;
    if (line.bar !== this.line?.bar)
      [this.began, this.motion] = [line.t, new Motion(BigInt(Math.floor(line.done ?? 0)), true)];
    this.line = line;
    this.pass(line.t);
  }

  /** Time has gone by, with no news of the bar. */
  pass(t: number): void {
    const done = this.line?.done ?? 0;
    this.motion?.sample(Math.max(0, t - this.began), BigInt(Math.floor(done)), done % 1);
  }

  /** Between two bars there is nothing to show. At the end, the last one stands. */
  figures(hasEnded: boolean): Pick<Snapshot, 'progress' | 'percent'> | null {
    const { name = null, done = null, total = null } = this.line ?? {};
    if (done === null || !(this.isOpen || hasEnded)) return null;
    return {
      progress: { name, done: Math.floor(done), total: total && Math.floor(total) },
      percent: percentOf(inMillionths(done), total === null ? null : inMillionths(total), hasEnded),
    };
  }

  estimate(): Estimate {
    const { done = null, total = null } = this.line ?? {};
    return (
      (this.isOpen &&
        this.motion?.estimate(total === null || done === null ? null : total - done)) ||
      NO_ESTIMATE
    );
  }
}
