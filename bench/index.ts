/** `npm run bench [name…]`. Exits 1 if a target is missed. */
import { availableParallelism, cpus } from 'node:os';
import type { Snapshot } from '../src/core/snapshot/snapshot.ts';
import { appearance } from './appearance.ts';
import { doctor } from './doctor.ts';
import { eta } from './eta/index.ts';
import { execCost } from './exec-cost.ts';
import { cliJson } from './harness.ts';
import { idle } from './idle/index.ts';
import { leaks } from './idle/leaks.ts';
import { paintLatency } from './paint-latency.ts';
import { placesCost } from './places.ts';
import { ncclCost } from './ranks/cost.ts';
import { ranks } from './ranks/index.ts';
import { manyRanks } from './ranks/scale.ts';
import { remote } from './remote.ts';
import { formatRow, missesTarget, type Benchmark } from './report.ts';
import { dayLong, manyEnded, manyLive, soak } from './scale/index.ts';
import { oldLogs } from './scale/old-logs.ts';
import { reportSize, serving } from './scale/serving.ts';
import { cppCost, pythonCost, valueCost } from './sdk-cost.ts';
import { shortRuns } from './short-runs.ts';
import { startUp } from './start-up.ts';
import { trouble } from './trouble.ts';
import { reported, verdicts } from './verdicts/index.ts';
import { labFirstUpdate, slicing } from './watchdog.ts';
import { looks, why } from './why.ts';
import { workloadCancel } from './workload-cancel.ts';

const BENCHMARKS: Record<string, Benchmark> = {
  latency: paintLatency,
  startup: startUp,
  cancel: workloadCancel,
  appearance,
  eta,
  trouble,
  verdicts,
  reported,
  why,
  looks,
  idle,
  leaks,
  ranks,
  nccl: ncclCost,
  thousands: manyRanks,
  live: manyLive,
  ended: manyEnded,
  old: oldLogs,
  day: dayLong,
  soak,
  serve: serving,
  report: reportSize,
  lab: labFirstUpdate,
  slicing,
  doctor,
  cpp: cppCost,
  python: pythonCost,
  values: valueCost,
  short: shortRuns,
  exec: execCost,
  places: placesCost,
  remote,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const device = (await cliJson<Snapshot>('run', 'counter', '--seconds', '0.1')).at(-1)?.device;
console.log(`${cpus()[0]?.model.trim()}, ${availableParallelism()} cores; ${device ?? 'no GPU'}`);

for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) {
    console.error(
      `There is no benchmark ${name}. Choose from ${Object.keys(BENCHMARKS).join(', ')}.`,
    );
    process.exit(2);
  }
  const skipped = benchmark.needsGpu && !device;
  console.log(`\n${name}${skipped ? ': skipped, since it needs a GPU' : ''}`);
  for await (const row of skipped ? [] : await benchmark.measure({ hasGpu: !!device })) {
    console.log(formatRow(row));
    if (missesTarget(row)) process.exitCode = 1;
  }
}
