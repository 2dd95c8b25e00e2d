/** One moment on two clocks. */
export interface Moment {
  /** On the log's clock. */
  t: number;
  /** Seconds of CLOCK_MONOTONIC, which the job's samplers use too. */
  monotonic: number;
}

export const monotonicSeconds = (): number => Number(process.hrtime.bigint()) / 1e9;

/** To a tenth of a second: no sample is more exact, and digits cost room in the log. */
export const logTime = (t: number): number => Math.max(0, Math.floor(t * 10) / 10);

export const onLogClock = (monotonic: number, now: Moment): number =>
  logTime(now.t - Math.max(0, now.monotonic - monotonic));

/** Null if `work` takes longer. It then goes on unheeded. */
export async function within<T>(milliseconds: number, work: Promise<T>): Promise<T | null> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<null>((resolve) => (timer = setTimeout(resolve, milliseconds, null)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Null if all are. */
export function latestOf(...times: (number | null | undefined)[]): number | null {
  const latest = times.reduce<number>((most, t) => Math.max(most, t ?? -Infinity), -Infinity);
  return latest === -Infinity ? null : latest;
}
