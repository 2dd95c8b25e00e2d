/** A check's facts as tables of text, for the window, the terminal and Markdown alike. */
import { driverModeOf, formatMode } from '../gpu/driver-mode.ts';
import { formatCudaVersion, type Gpu } from '../gpu/gpus.ts';
import { formatBytes, UNKNOWN } from '../words/format.ts';
import { DIRECTIONS, formatSize, formatSpeed, sizesOf, speedOf } from './bandwidth-rules.ts';
import type { BandwidthFacts, DeviceFacts, GraphicsFacts, PeerFacts } from './facts.ts';
import { ROUTE_NAMES } from './graphics-rules.ts';
import { shareRoot } from './peer-rules.ts';
import type { Check } from './report.ts';

/** The first row is the heading. */
export type Table = string[][];

const show = (value: string | number | null | undefined): string => String(value ?? UNKNOWN);
const yesNo = (value: boolean | null): string => (value === null ? UNKNOWN : value ? 'yes' : 'no');
const version = (value: number): string => (value ? formatCudaVersion(value) : 'none');

function deviceTables(facts: DeviceFacts): Table[] {
  const rows: [string, (gpu: Gpu) => string][] = [
    ['Name', (gpu) => gpu.name],
    ['Architecture', (gpu) => `sm_${gpu.architecture}`],
    ['Multiprocessors', (gpu) => `${gpu.multiprocessors} at ${gpu.clockMhz ?? UNKNOWN} MHz`],
    [
      'Memory',
      (gpu) =>
        `${formatBytes(gpu.memoryBytes)}, ${gpu.memoryBusBits} bits at ${gpu.memoryClockMhz ?? UNKNOWN} MHz`,
    ],
    ['ECC', (gpu) => yesNo(gpu.ecc)],
    ['L2 cache', (gpu) => formatSize(gpu.l2Bytes)],
    [
      'Most for a block',
      (gpu) => `${gpu.threadsPerBlock} threads, ${formatSize(gpu.sharedBytesPerBlock)} shared`,
    ],
    [
      'A multiprocessor',
      (gpu) =>
        `${gpu.threadsPerMultiprocessor} threads, ${gpu.registersPerMultiprocessor} registers`,
    ],
    ['Copy engines', (gpu) => show(gpu.copyEngines)],
    ['Maps host memory', (gpu) => yesNo(gpu.mapsHostMemory)],
    ['Driver model', (gpu) => formatMode(driverModeOf(facts, gpu), facts.hardwareScheduling)],
    ['Watchdog', (gpu) => yesNo(gpu.watchdog)],
    [
      'Compute mode',
      (gpu) => show(['shared', 'exclusive', 'prohibited', 'exclusive'][gpu.computeMode ?? -1]),
    ],
    ['PCIe address', (gpu) => show(gpu.pciAddress)],
    [
      'PCIe link now',
      (gpu) => `generation ${show(gpu.linkGeneration)}, ${show(gpu.linkWidth)} lanes`,
    ],
    [
      'PCIe link at most',
      (gpu) => `generation ${show(gpu.maxLinkGeneration)}, ${show(gpu.maxLinkWidth)} lanes`,
    ],
  ];
  const known = (value: number): string => (facts.builtWithCuda ? version(value) : UNKNOWN);
  return [
    [
      ['System', 'Driver', 'Its CUDA', 'This build’s CUDA'],
      [
        facts.wsl ? 'WSL2' : facts.platform,
        show(facts.driverRelease),
        known(facts.driverVersion),
        version(facts.runtimeVersion),
      ],
    ],
    ...facts.devices.map((gpu) => [
      [`GPU ${gpu.index}`, ''],
      ...rows.map(([label, value]) => [label, value(gpu)]),
    ]),
  ];
}

function bandwidthTables({ transfers }: BandwidthFacts): Table[] {
  return DIRECTIONS.map(([title, direction, memories]) => [
    [title, ...memories],
    ...sizesOf(transfers).map((bytes) => [
      formatSize(bytes),
      ...memories.map((memory) => {
        const speed = speedOf(transfers, bytes, memory, direction);
        return speed === null ? UNKNOWN : formatSpeed(speed);
      }),
    ]),
  ]);
}

function peerTables(facts: PeerFacts): Table[] {
  const { places, claims } = facts;
  const cell = (reader: number, owner: number): string => {
    const claim = claims.find((one) => one.reader === reader && one.owner === owner);
    if (!claim) return '·';
    if (!claim.claimed || claim.nvlink) return claim.claimed ? 'NVLink' : 'no';
    return shareRoot(facts, claim) === false ? 'across roots' : 'PCIe';
  };
  const matrix = [
    ['Claims to read', ...places.map(({ device }) => `GPU ${device}`)],
    ...places.map(({ device }) => [
      `GPU ${device}`,
      ...places.map((owner) => cell(device, owner.device)),
    ]),
  ];
  const tree = [
    ['PCIe tree', 'From the root', 'IOMMU'],
    ...places.map(({ device, path, iommu }) => [
      `GPU ${device}`,
      show(path?.join(' › ')),
      show(iommu),
    ]),
  ];
  return places.length > 1 ? [matrix, tree] : [tree];
}

function graphicsTables({ contexts }: GraphicsFacts): Table[] {
  const rows = contexts.map(({ route, renderer, failure, verified, error }) => [
    ROUTE_NAMES[route],
    renderer ?? `none: ${failure}`,
    error ? `no, error ${error.code ?? error.name}` : yesNo(verified),
  ]);
  return [[['Context', 'Lands on', 'CUDA writes to it'], ...rows]];
}

export function tablesOf({ check, facts }: Check): Table[] {
  if (!facts) return [];
  switch (check) {
    case 'devices':
      return deviceTables(facts);
    case 'bandwidth':
      return bandwidthTables(facts);
    case 'peers':
      return peerTables(facts);
    case 'graphics':
      return graphicsTables(facts);
  }
}
