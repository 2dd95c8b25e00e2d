import {
  EVERY_CHANGE_SECONDS,
  HEARTBEAT_SECONDS,
  JOB_APPENDS_A_SECOND,
  JOB_SIZE_VARIABLES,
  LATEST_HEARTBEAT_SECONDS,
  SAMPLES_AN_AGE,
} from './protocol.ts';

/** The least time between two writes to a log. It grows with the number of the job's ranks. */
export function jobGapSeconds(env: Partial<Record<string, string>>): number {
  const ranks = Math.max(0, ...JOB_SIZE_VARIABLES.map((name) => parseInt(env[name] ?? '') || 0));
  return Math.min(HEARTBEAT_SECONDS, ranks / JOB_APPENDS_A_SECOND);
}

/** Decides which counts become lines of a log, by the same rule as the SDKs. */
export class SampleThrottle {
  readonly #heartbeatSeconds: number;
  #writtenAt = 0;
  #written = 0;

  constructor(pollSeconds: number) {
    this.#heartbeatSeconds = Math.min(HEARTBEAT_SECONDS, LATEST_HEARTBEAT_SECONDS - pollSeconds);
  }

  isDue(t: number, done: number): boolean {
    const gap = t - this.#writtenAt;
    const changed =
      done !== this.#written && (t < EVERY_CHANGE_SECONDS || gap >= t / SAMPLES_AN_AGE);
    if (!changed && gap < this.#heartbeatSeconds) return false;
    [this.#writtenAt, this.#written] = [t, done];
    return true;
  }
}
