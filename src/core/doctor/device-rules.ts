import { explanationOf } from '../gpu/cuda-errors.ts';
import { batchesLaunches, driverModeOf, formatMode } from '../gpu/driver-mode.ts';
import { formatCudaVersion, obstacleOfGpu, obstacleWithoutGpus, type Gpu } from '../gpu/gpus.ts';
import type { RunError } from '../log/schema.ts';
import { formatError } from '../words/format.ts';
import type { DeviceFacts, SelfTest } from './facts.ts';
import { finding, type Finding } from './report.ts';

/** The self-test's kernel counts to 9, and a busy machine may miss a few. */
const ENOUGH_UPDATES = 3;
const [PROHIBITED, EXCLUSIVE] = [2, 3];

export function errorFinding(id: string, what: string, error: RunError): Finding {
  const known = explanationOf(error.code);
  const seen = `${what}: ${formatError(error).replace(/\.$/, '')}.`;
  return finding('problem', id, seen, known && `${known.meaning} ${known.causes}`, known?.advice);
}

export function judgeDevices(facts: DeviceFacts): Finding[] {
  return [
    ...judgeDriver(facts),
    ...facts.devices.flatMap((gpu) => judgeGpu(facts, gpu)),
    ...facts.selfTests.map(judgeSelfTest),
  ];
}

function judgeDriver(facts: DeviceFacts): Finding[] {
  const { devices, installedGpus, visibleDevices, driverVersion, runtimeVersion } = facts;
  if (devices.length === 0) {
    const { id, cause, fix } = obstacleWithoutGpus(facts);
    const means =
      id === 'no-cuda-in-build'
        ? 'Warpwatch cannot look at a GPU.'
        : 'CUDA programs cannot start here.';
    return [finding('problem', id, cause, means, fix)];
  }
  const versions = `The driver supports CUDA ${formatCudaVersion(driverVersion)}; this build uses ${formatCudaVersion(runtimeVersion)}.`;
  if (installedGpus <= devices.length) return [finding('ok', 'driver', versions)];
  const why =
    visibleDevices === null ? 'MIG or the container' : `CUDA_VISIBLE_DEVICES="${visibleDevices}"`;
  return [
    finding('ok', 'driver', versions),
    finding(
      'note',
      'hidden-devices',
      `CUDA sees ${devices.length} of ${installedGpus} GPUs.`,
      `${why} hides the rest, so CUDA’s numbers are not nvidia-smi’s.`,
      'Name cards by UUID where it matters which.',
    ),
  ];
}

function judgeGpu(facts: DeviceFacts, gpu: Gpu): Finding[] {
  const name = `GPU ${gpu.index}`;
  const obstacle = obstacleOfGpu(facts, gpu);
  const mode = driverModeOf(facts, gpu);
  const { linkWidth, maxLinkWidth, computeMode } = gpu;
  const allowSharing = 'An administrator can change it: nvidia-smi -c DEFAULT.';
  return [
    obstacle &&
      finding(
        'problem',
        obstacle.id,
        obstacle.cause,
        `Warpwatch’s workloads cannot run on ${name}.`,
        obstacle.fix,
      ),
    computeMode === PROHIBITED &&
      finding(
        'problem',
        'prohibited-mode',
        `${name} is in prohibited mode.`,
        'No program can compute on it; each gets error 46.',
        allowSharing,
      ),
    computeMode === EXCLUSIVE &&
      finding(
        'warning',
        'exclusive-mode',
        `${name} is in exclusive mode.`,
        'One process can use it at a time; any other gets error 46.',
        `nvidia-smi shows who holds it. ${allowSharing}`,
      ),
    gpu.watchdog &&
      finding(
        'warning',
        'watchdog',
        `${name} has a display watchdog.`,
        'A launch that lasts 2 s may be ended with error 702.',
        'Keep launches short (run.launch_sliced does), or use a GPU that drives no display.',
      ),
    batchesLaunches(mode) &&
      finding(
        'note',
        'batched-launches',
        `${name} runs under ${formatMode(mode, facts.hardwareScheduling)}.`,
        'The driver can hold a launch until something flushes its queue, so a hand-made progress bar stays at 0.',
        'Query an event in the poll loop, as the SDK does. The Lab shows why.',
      ),
    linkWidth !== null &&
      maxLinkWidth !== null &&
      linkWidth < maxLinkWidth &&
      finding(
        'warning',
        'narrow-link',
        `${name} has ${linkWidth} PCIe lanes of the ${maxLinkWidth} that it can use.`,
        'Copies to and from the host are slower in that proportion.',
        'On a desktop, check the slot, any riser, and drives that share its lanes. Laptops are often wired so.',
      ),
  ].filter((one) => !!one);
}

function judgeSelfTest({ backend, device, updates, error }: SelfTest): Finding {
  const where = device === null ? 'a CPU thread' : `GPU ${device}`;
  if (error) return errorFinding('self-test', `The self-test on ${where} failed`, error);
  const seen = `The self-test on ${where} showed ${updates} counts while it ran.`;
  if (updates < ENOUGH_UPDATES) {
    return finding(
      'problem',
      'self-test',
      seen,
      'Progress is not getting through live.',
      'Try again when the machine is less busy. If it stays so, run "warpwatch lab".',
    );
  }
  return backend === 'cuda'
    ? finding('ok', 'self-test', seen)
    : finding('unchecked', 'self-test', `Progress from a GPU was not tested. ${seen}`);
}
