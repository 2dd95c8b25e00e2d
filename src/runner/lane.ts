import type { RunnerTasks } from '../core/contracts/runner-protocol.ts';
import { driverModeOf } from '../core/gpu/driver-mode.ts';
import { chooseGpu } from '../core/gpu/gpus.ts';
import {
  EARLY_STEPS,
  knobsOfLane,
  queueOfLane,
  STEP_SECONDS,
  timeoutSeconds,
  TOTAL,
  type Lane,
} from '../core/lab/lane.ts';
import { cudaFacts, type Addon } from './addon.ts';
import { mayFallBack, noUsableGpu } from './fallback.ts';
import { cpuName } from './machine.ts';

type Trace = Pick<Lane, 't' | 'samples' | 'flushes' | 'submittedAt' | 'timedOutAt' | 'endedAt'>;

const toMicroseconds = (_: string, value: unknown): unknown =>
  typeof value === 'number' ? Math.round(value * 1e6) / 1e6 : value;

export function runLane(
  addon: Addon,
  input: RunnerTasks['lane']['input'],
  report: (lane: Lane) => void,
): Lane {
  const facts = cudaFacts(addon);
  const choice = chooseGpu(facts, input.device);
  if ('cause' in choice && input.backend !== 'cpu' && !mayFallBack(input))
    throw noUsableGpu(choice);
  const gpu = input.backend === 'cpu' || 'cause' in choice ? null : choice;
  const mode = gpu && driverModeOf(facts, gpu);
  const [knobs, queue] = [knobsOfLane(input.lane, input.knobs), queueOfLane(input.lane, mode)];
  const backend = gpu ? 'cuda' : 'cpu';

  function toLane(json: string): Lane {
    const trace = JSON.parse(json, toMicroseconds) as Trace;
    const first = trace.samples.find(({ t }) => t <= (trace.timedOutAt ?? Infinity));
    return {
      type: 'lane',
      format: 1,
      lane: input.lane,
      source: queue === 'driver' ? 'measured' : 'emulated',
      backend,
      device: gpu?.name ?? cpuName(),
      mode,
      hardwareScheduling: facts.hardwareScheduling,
      knobs,
      total: TOTAL,
      firstUpdateAt: first?.t ?? null,
      ...trace,
    };
  }

  const setup = {
    ...knobs,
    backend,
    queue,
    device: gpu?.index ?? 0,
    total: TOTAL,
    steps: knobs.returnsEarly ? EARLY_STEPS : TOTAL,
    stepSeconds: STEP_SECONDS,
    pollSeconds: knobs.pollMs / 1000,
    timeoutSeconds: timeoutSeconds(knobs),
    dir: input.dir,
  };
  return toLane(addon.runLane(setup, (json) => report(toLane(json))));
}
