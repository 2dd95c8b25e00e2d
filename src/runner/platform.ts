import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseHardwareScheduling, type ModeFacts } from '../core/gpu/driver-mode.ts';

const GRAPHICS_DRIVERS = String.raw`HKLM\SYSTEM\CurrentControlSet\Control\GraphicsDrivers`;

function hardwareScheduling(): boolean | null {
  const reg = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'reg.exe');
  const options = { timeout: 3000, windowsHide: true };
  const { stdout } = spawnSync(reg, ['query', GRAPHICS_DRIVERS, '/v', 'HwSchMode'], options);
  return parseHardwareScheduling(String(stdout));
}

export function modeFacts(): ModeFacts {
  const { platform } = process;
  return {
    platform,
    wsl: platform === 'linux' && existsSync('/dev/dxg'),
    hardwareScheduling: platform === 'win32' ? hardwareScheduling() : null,
  };
}
