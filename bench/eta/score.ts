import type { Estimate } from '../../src/core/estimate/projection.ts';
import type { Trace } from './made-up-traces.ts';
import { RIVALS } from './rivals.ts';

export interface Score {
  /** Mean errors as shares of the run's length: ours, then each rival's. */
  errors: number[];
  /** The share of the time that our range held the truth. */
  held: number;
  /** The range's mean width, as a share of the run's length. */
  width: number;
}

/**
 * Each sample counts for as long as it stood, from when every rival has an answer. Where we give
 * none, we are charged the run's whole length, and our range has not held. No error counts for more
 * than the run's length, or the first wild guesses would decide everything.
 */
export function score(trace: Trace, ours: Estimate[]): Score {
  const rivals = Object.values(RIVALS).map((rival) => rival(trace));
  const length = trace.endedAt ?? trace.samples.at(-1)?.t ?? 0;
  let errors = [0, ...rivals.map(() => 0)];
  let [held, width, time] = [0, 0, 0];
  trace.samples.forEach(({ t }, i) => {
    const answers = rivals.flatMap((estimates) => estimates[i] ?? []);
    const {
      etaSeconds = null,
      etaLowSeconds: low = null,
      etaHighSeconds: high = null,
    } = ours[i] ?? {};
    if (answers.length < rivals.length) return;
    const [truth, stood] = [length - t, (trace.samples[i + 1]?.t ?? t) - t];
    const misses = answers.map((answer) => Math.abs(answer - truth));
    misses.unshift(etaSeconds === null ? length : Math.abs(etaSeconds - truth));
    errors = errors.map((sum, who) => sum + Math.min(length, misses[who] ?? 0) * stood);
    if (low !== null && high !== null) {
      held += low <= truth && truth <= high ? stood : 0;
      width += (high - low) * stood;
    }
    time += stood;
  });
  return {
    errors: errors.map((sum) => sum / time / length),
    held: held / time,
    width: width / time / length,
  };
}
