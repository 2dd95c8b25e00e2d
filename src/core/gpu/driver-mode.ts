/** How the driver hands work to a GPU, which decides whether a launch can sit in a batch. */
export const DRIVER_MODES = ['linux', 'wsl2', 'wddm', 'tcc', 'mcdm', 'windows'] as const;
export type DriverMode = (typeof DRIVER_MODES)[number];

export interface ModeFacts {
  platform: string;
  /** /dev/dxg exists: Linux under Windows, whose driver this is. */
  wsl: boolean;
  /** Windows' hardware-accelerated GPU scheduling. Null where the registry does not say. */
  hardwareScheduling: boolean | null;
}

export interface GpuModeFacts {
  tcc: boolean;
  /** NVML's: 0 is WDDM, 1 TCC and 2 MCDM. */
  driverModel: number | null;
  watchdog: boolean | null;
}

export function driverModeOf({ platform, wsl }: ModeFacts, gpu: GpuModeFacts): DriverMode {
  if (platform !== 'win32') return wsl ? 'wsl2' : 'linux';
  // The runtime cannot tell WDDM from MCDM.
  return gpu.tcc ? 'tcc' : ((['wddm', 'tcc', 'mcdm'] as const)[gpu.driverModel ?? -1] ?? 'windows');
}

/** Null where nobody has documented it. */
export function batchesLaunches(mode: DriverMode): boolean | null {
  if (mode === 'mcdm' || mode === 'windows') return null;
  return mode === 'wddm' || mode === 'wsl2';
}

export function formatMode(mode: DriverMode, hardwareScheduling: boolean | null): string {
  const name = mode === 'linux' ? 'Linux' : mode === 'windows' ? 'Windows' : mode.toUpperCase();
  return mode === 'wddm' && hardwareScheduling ? `${name} with hardware scheduling` : name;
}

/** Takes what `reg query` prints for HwSchMode, which is 2 for on and 1 for off. */
export function parseHardwareScheduling(answer: string): boolean | null {
  const [, value] = /HwSchMode\s+REG_DWORD\s+0x([12])\b/.exec(answer) ?? [];
  return value ? value === '2' : null;
}
