import type { Estimate } from '../../src/core/estimate/projection.ts';
import { LogReader } from '../../src/core/log/reader.ts';
import { RunTracker, UNOBSERVED } from '../../src/core/run/tracker.ts';
import type { Trace } from './made-up-traces.ts';

/** What Warpwatch would have shown at each sample, knowing of no earlier run. */
export function estimatesOf({ name, total, samples, isKernel, lines }: Trace): Estimate[] {
  const tracker = new RunTracker(name);
  const reader = new LogReader((line, lineNumber) => tracker.take(line, lineNumber));
  const write = (line: object): void => void reader.push(Buffer.from(`${JSON.stringify(line)}\n`));
  // As the SDKs' logs do, so that a pause on the host is not taken for a stuck kernel.
  write({ type: 'start', format: 1, name, total: lines ? null : total, tellsOfFlights: true });
  const others = lines ? [...lines] : [];
  return samples.map((sample, at) => {
    while ((others[0]?.t ?? Infinity) <= sample.t) write(others.shift() ?? {});
    write(lines ? { t: sample.t, done: 0 } : sample);
    if (isKernel && at === 0) write({ type: 'flight', t: sample.t, since: 0, ticks: true });
    return tracker.snapshot(UNOBSERVED);
  });
}
