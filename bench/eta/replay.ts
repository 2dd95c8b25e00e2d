import type { Estimate } from '../../src/core/estimate/eta.ts';
import { LogReader } from '../../src/core/log/reader.ts';
import { RunTracker, UNOBSERVED } from '../../src/core/run/tracker.ts';
import type { Trace } from './made-up-traces.ts';

/** What Warpwatch would have shown at each sample, knowing of no earlier run. */
export function estimatesOf({ name, total, samples }: Trace): Estimate[] {
  const tracker = new RunTracker(name);
  const reader = new LogReader((line, lineNumber) => tracker.take(line, lineNumber));
  const write = (line: object): void => void reader.push(Buffer.from(`${JSON.stringify(line)}\n`));
  // As the SDKs' logs do, so that a pause on the host is not taken for a stuck kernel.
  write({ type: 'start', format: 1, name, total, tellsOfFlights: true });
  return samples.map((sample) => {
    write(sample);
    return tracker.snapshot(UNOBSERVED);
  });
}
