import { isOpen } from '../../core/ranks/meetings.ts';
import type { CallsMessage } from './reports.ts';

/** Those that have exited are kept too, since their last counts say which call they never made. */
const MOST_PROCESSES = 1024;

/** The latest word on each process's NCCL calls. */
export class NcclCalls {
  readonly #latest = new Map<number, { message: CallsMessage; since: number | null }>();

  take(pid: number, message: CallsMessage, t: number): void {
    const before = this.#latest.get(pid)?.since ?? null;
    const since = Math.max(0, Math.round(10 * (t - message.age)) / 10);
    // A line that Python has found brings a new message on the same standstill.
    const isSame = before !== null && Math.abs(since - before) < 0.5;
    this.#latest.delete(pid);
    this.#latest.set(pid, { message, since: message.isStill ? (isSame ? before : since) : null });
    const [oldest = 0] = this.#latest.keys();
    if (this.#latest.size > MOST_PROCESSES) this.#latest.delete(oldest);
  }

  /** Null if it has made none. */
  of(pid: number): CallsMessage | null {
    return this.#latest.get(pid)?.message ?? null;
  }

  /** When they last changed. Null while they go on. */
  since(pid: number): number | null {
    return this.#latest.get(pid)?.since ?? null;
  }

  /** Whether they stand still, with one unfinished. */
  isStuck(pid: number): boolean {
    const message = this.of(pid);
    return !!message?.isStill && message.communicators.some(isOpen);
  }

  blocks(pid: number, thread: number): boolean {
    return this.isStuck(pid) && !!this.of(pid)?.blockedThreads.includes(thread);
  }
}
