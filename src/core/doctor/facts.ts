/** What the doctor's probes find. No judgement is made here, and no user or host is named. */
import type { CudaFacts } from '../gpu/gpus.ts';
import type { RunError } from '../log/schema.ts';

export interface SelfTest {
  backend: string | null;
  /** The GPU's index. */
  device: number | null;
  /** Counts seen before the end. */
  updates: number;
  error: RunError | null;
}

export interface DeviceFacts extends CudaFacts {
  selfTests: SelfTest[];
}

export const HOST_MEMORIES = ['pageable', 'locked', 'pinned', 'registered'] as const;

export interface Transfer {
  bytes: number;
  memory: (typeof HOST_MEMORIES)[number] | 'device';
  direction: 'toDevice' | 'toHost' | 'withinDevice';
  bytesPerSecond: number;
  verified: boolean;
}

export interface TransferFacts {
  /** A kind of memory that the system refused at some size has no entry for it. */
  transfers: Transfer[];
  busyGeneration: number | null;
}

export interface BandwidthFacts extends TransferFacts {
  device: number;
  maxGeneration: number | null;
}

export interface Pair {
  reader: number;
  owner: number;
}

export interface PeerClaim extends Pair {
  claimed: boolean;
  nvlink: boolean | null;
}

export interface PciPlace {
  device: number;
  /** From the PCIe root down to the card. Null where the system does not say. */
  path: string[] | null;
  /** The card's IOMMU domain: "identity" passes addresses through. Null for none or unknown. */
  iommu: string | null;
}

export interface PeerTestResult {
  readVerified: boolean;
  copyVerified: boolean;
  bytesPerSecond: number;
}

export type PeerTest = Pair & (PeerTestResult | { error: RunError });

export interface Topology {
  claims: PeerClaim[];
  places: PciPlace[];
}

export interface PeerFacts extends Topology {
  /** Null unless the active test was asked for. */
  tests: PeerTest[] | null;
}

export type GlRoute = 'glx' | 'egl' | 'egl-device' | 'wgl';

export interface GlContext {
  route: GlRoute;
  /** Why no context was made. */
  failure: string | null;
  vendor: string | null;
  renderer: string | null;
  direct: boolean | null;
  cudaDevice: number | null;
  /** Null where CUDA did not get as far as writing. */
  verified: boolean | null;
  error: RunError | null;
}

export interface GraphicsFacts {
  contexts: GlContext[];
  /** DISPLAY names another machine, or an ssh tunnel to one. */
  remoteDisplay: boolean;
  wsl: boolean;
  hasGpu: boolean;
}
