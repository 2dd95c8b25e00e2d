/** How long a new `warpwatch list` takes to read a large job's logs and name the rank that holds it up. */
import type { Snapshot } from '../../src/core/snapshot/snapshot.ts';
import { cliOutput, freshDir, parseLines } from '../harness.ts';
import { digits, formatRange, median, type Benchmark } from '../report.ts';
import { startSimulatedJob } from './simulated.ts';

const ROUNDS = 5;
const LATE = 777;

async function secondsToName(count: number): Promise<number> {
  const dir = freshDir();
  const stop = startSimulatedJob(dir, count, LATE);
  const began = performance.now();
  const text = await cliOutput(['list', '--json'], dir, { XDG_CACHE_HOME: freshDir() });
  const seconds = (performance.now() - began) / 1000;
  stop();
  const { holdup, straggler } = parseLines<Snapshot>(text)[0]?.ranks ?? {};
  if (holdup?.cause !== 'absent' || straggler?.rank !== LATE)
    throw new Error(`Of ${count} ranks it said: ${holdup?.summary}`);
  return seconds;
}

export const manyRanks: Benchmark = {
  async measure() {
    const [some, many]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      some.push(await secondsToName(1024));
      many.push(await secondsToName(10_000));
    }
    const ratios = many.map((seconds, round) => seconds / (some[round] ?? NaN));
    return [
      {
        ...{ what: 'the cause among 1,024 simulated ranks', value: median(some), unit: 's' },
        ...{ atMost: 2, beside: formatRange(some) },
      },
      {
        ...{ what: 'among 10,000, over that', value: median(ratios), unit: '×', atMost: 10 },
        beside: `${formatRange(ratios)}; ${digits(median(many))} s`,
      },
    ];
  },
};
