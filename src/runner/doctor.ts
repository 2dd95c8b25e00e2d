/** The doctor's probes. Each has a process to itself. */
import type { RunnerTasks } from '../core/contracts/runner-protocol.ts';
import type {
  GlContext,
  PeerClaim,
  PeerTestResult,
  Pair,
  Topology,
  TransferFacts,
} from '../core/doctor/facts.ts';
import { cudaFacts, type Addon } from './addon.ts';
import { pciPlace } from './pci.ts';

export function measureTransfers(
  addon: Addon,
  { device, sizes }: RunnerTasks['transfers']['input'],
  report: (soFar: TransferFacts) => void,
): TransferFacts {
  let facts: TransferFacts = { transfers: [], busyGeneration: null };
  for (const bytes of sizes) {
    const { transfers, busyGeneration } = JSON.parse(
      addon.measureTransfers(device, bytes),
    ) as TransferFacts;
    report((facts = { transfers: [...facts.transfers, ...transfers], busyGeneration }));
  }
  return facts;
}

export function findTopology(addon: Addon): Topology {
  const { claims } = JSON.parse(addon.findPeerClaims()) as { claims: PeerClaim[] };
  return {
    claims,
    places: cudaFacts(addon).devices.map(({ index, pciAddress }) => pciPlace(index, pciAddress)),
  };
}

export const testPeer = (addon: Addon, { reader, owner }: Pair): PeerTestResult =>
  JSON.parse(addon.testPeer(reader, owner)) as PeerTestResult;

export function probeGraphics(
  addon: Addon,
  { route, device }: RunnerTasks['graphics']['input'],
): GlContext {
  return { ...(JSON.parse(addon.probeGraphics(route, device ?? -1)) as GlContext), route };
}
