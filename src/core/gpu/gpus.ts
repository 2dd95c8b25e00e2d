/** Judges what the CUDA runtime reports: which GPUs can run a workload, and why not. */
import type { RunError } from '../log/schema.ts';
import type { DriverMode, GpuModeFacts, ModeFacts } from './driver-mode.ts';

export interface Gpu extends GpuModeFacts {
  index: number;
  name: string;
  uuid: string;
  memoryBytes: number;
  /** 90 is sm_90. */
  architecture: number;
  mapsHostMemory: boolean;
  /** CUDA's: 0 is shared, 2 prohibited and 3 exclusive. */
  computeMode: number | null;
  multiprocessors: number;
  clockMhz: number | null;
  memoryClockMhz: number | null;
  memoryBusBits: number;
  ecc: boolean;
  l2Bytes: number;
  threadsPerBlock: number;
  sharedBytesPerBlock: number;
  threadsPerMultiprocessor: number;
  registersPerMultiprocessor: number;
  copyEngines: number;
  pciAddress: string | null;
  linkGeneration: number | null;
  maxLinkGeneration: number | null;
  linkWidth: number | null;
  maxLinkWidth: number | null;
}

export interface CudaFacts extends ModeFacts {
  builtWithCuda: boolean;
  /** 13000 is 13.0. The driver's is 0 where there is none. */
  runtimeVersion: number;
  driverVersion: number;
  oldestArchitecture: number;
  /** Those that the build has machine code for. */
  architectures: number[];
  error: RunError | null;
  devices: Gpu[];
  /** From NVML, which CUDA_VISIBLE_DEVICES does not affect. The release is null without it. */
  installedGpus: number;
  driverRelease: string | null;
  /** CUDA_VISIBLE_DEVICES, where it is set. */
  visibleDevices: string | null;
}

export interface Obstacle {
  id: string;
  cause: string;
  fix: string;
}

export interface Machine {
  gpus: (Gpu & { obstacle: Obstacle | null; mode: DriverMode })[];
  hardwareScheduling: boolean | null;
  /** Why no GPU can be used; null where one can. */
  obstacle: Obstacle | null;
  cpu: { name: string; threads: number };
}

export function formatCudaVersion(version: number): string {
  return `${Math.floor(version / 1000)}.${Math.floor((version % 1000) / 10)}`;
}

export function obstacleOfGpu(facts: CudaFacts, gpu: Gpu): Obstacle | null {
  if (gpu.architecture < facts.oldestArchitecture) {
    return {
      id: 'no-code-for-gpu',
      cause: `This build has no code for the ${gpu.name} (sm_${gpu.architecture}).`,
      fix: 'Rebuild with CUDA 12, which reaches cards back to the GTX 10 series.',
    };
  }
  const generationOf = (architecture: number): number => Math.floor(architecture / 10);
  const hasMachineCode = facts.architectures.some(
    (one) => one <= gpu.architecture && generationOf(one) === generationOf(gpu.architecture),
  );
  if (!hasMachineCode && facts.driverVersion < facts.runtimeVersion) {
    return {
      id: 'no-code-for-gpu',
      cause: `This build has no machine code for the ${gpu.name} (sm_${gpu.architecture}), and the driver is too old to compile any from CUDA ${formatCudaVersion(facts.runtimeVersion)}.`,
      fix: `Update the driver, or build afresh with CUDAARCHS=${gpu.architecture}.`,
    };
  }
  if (!gpu.mapsHostMemory) {
    return {
      id: 'no-mapped-memory',
      cause: `The ${gpu.name} cannot map host memory.`,
      fix: 'Use another GPU.',
    };
  }
  return null;
}

/** The wanted GPU, or the first usable one. */
export function chooseGpu(facts: CudaFacts, wanted: number | null): Gpu | Obstacle {
  const [first] = facts.devices;
  if (!first) return obstacleWithoutGpus(facts);
  const gpu =
    wanted === null
      ? (facts.devices.find((candidate) => !obstacleOfGpu(facts, candidate)) ?? first)
      : facts.devices.find(({ index }) => index === wanted);
  if (gpu) return obstacleOfGpu(facts, gpu) ?? gpu;
  const choices = facts.devices.map(({ index, name }) => `${index} (${name})`).join(', ');
  return { id: 'no-such-gpu', cause: `There is no GPU ${wanted}.`, fix: `Choose from ${choices}.` };
}

export function obstacleWithoutGpus(facts: CudaFacts): Obstacle {
  if (facts.platform === 'darwin') {
    return {
      id: 'macos',
      cause: 'macOS has had no CUDA since version 10.2.',
      fix: 'For a GPU, use Linux or Windows.',
    };
  }
  if (!facts.builtWithCuda) {
    return {
      id: 'no-cuda-in-build',
      cause: 'Warpwatch was built without CUDA, because no working nvcc was found.',
      fix: 'Install the CUDA toolkit, then run "npm run build".',
    };
  }
  if (facts.driverVersion === 0) {
    return {
      id: 'no-driver',
      cause: 'No NVIDIA driver was found.',
      fix: 'Install the NVIDIA driver. In a container, also pass the GPU in (docker run --gpus all).',
    };
  }
  if (facts.error?.code === 35) {
    return {
      id: 'old-driver',
      cause: `The NVIDIA driver supports CUDA ${formatCudaVersion(facts.driverVersion)}, and this build needs ${formatCudaVersion(facts.runtimeVersion)}.`,
      fix: 'Update the driver, or rebuild with an older CUDA toolkit.',
    };
  }
  if (facts.error && facts.error.code !== 100) {
    return {
      id: 'cuda-failed',
      cause: `CUDA could not start: ${facts.error.name}, ${facts.error.message}.`,
      fix: 'Check that nvidia-smi works. After a driver update, restart the machine.',
    };
  }
  const nothingToHide = !!facts.driverRelease && facts.installedGpus === 0;
  if (facts.visibleDevices !== null && !nothingToHide) {
    return {
      id: 'hidden-devices',
      cause: `CUDA_VISIBLE_DEVICES="${facts.visibleDevices}" leaves no GPU visible.`,
      fix: 'Unset it, or name a GPU that "nvidia-smi -L" lists.',
    };
  }
  return {
    id: 'no-device',
    cause: 'The NVIDIA driver found no GPU.',
    fix: 'Check that nvidia-smi lists one. On a cluster, ask the scheduler for a GPU.',
  };
}
