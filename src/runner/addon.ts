import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { CudaFacts } from '../core/gpu/gpus.ts';
import { messageOf } from '../core/log/text.ts';
import { modeFacts } from './platform.ts';

export interface WorkloadRequest {
  workload: string;
  backend: 'cuda' | 'cpu';
  device: number;
  seconds: number;
  size: number;
  slice?: boolean;
  fallbackReason: string;
  dir: string;
  id: string;
}

/** native/addon/addon.cpp. Its errors carry a CUDA error's `code` and `name`. */
export interface Addon {
  /** Probes answer in JSON. */
  findDevices(): string;
  readSensors(): string;
  probeGraphics(route: string, device: number): string;
  /** These three exist only in a build with CUDA. */
  measureTransfers(device: number, bytes: number): string;
  findPeerClaims(): string;
  testPeer(reader: number, owner: number): string;
  runWorkload(
    request: WorkloadRequest,
    savePicture: (width: number, height: number, rgba: Buffer) => void,
  ): void;
  /** Gives the lane's trace, so far and at its end, in JSON. */
  runLane(setup: object, watch: (trace: string) => void): string;
  exitWithParent(pid: number): void;
}

export function loadAddon(): Addon {
  const path = fileURLToPath(new URL('../native/warpwatch.node', import.meta.url));
  try {
    return createRequire(import.meta.url)(path) as Addon;
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    const message = `The native addon did not load (${cause}). "warpwatch devices" builds it, if CMake and a C++17 compiler are installed.`;
    throw Object.assign(new Error(message), { name: 'AddonMissing' });
  }
}

export function cudaFacts(addon: Addon): CudaFacts {
  return {
    ...(JSON.parse(addon.findDevices()) as CudaFacts),
    visibleDevices: process.env.CUDA_VISIBLE_DEVICES ?? null,
    ...modeFacts(),
  };
}
