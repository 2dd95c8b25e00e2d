import { expect, test } from 'vitest';
import { driverModeOf, parseHardwareScheduling } from '../../src/core/gpu/driver-mode.ts';
import { LANES, queueOfLane } from '../../src/core/lab/lane.ts';

test.each([
  [{ platform: 'linux' }, {}, 'linux', ['driver', 'batched', 'batched']],
  [{ platform: 'linux', wsl: true }, {}, 'wsl2', ['direct', 'driver', 'driver']],
  [{ platform: 'win32' }, { driverModel: 0 }, 'wddm', ['direct', 'driver', 'driver']],
  [
    { platform: 'win32' },
    { tcc: true, driverModel: null },
    'tcc',
    ['driver', 'batched', 'batched'],
  ],
  [{ platform: 'win32' }, { driverModel: 2 }, 'mcdm', ['direct', 'batched', 'batched']],
  [{ platform: 'win32' }, { driverModel: null }, 'windows', ['direct', 'batched', 'batched']],
])('%o with %o is %s, and only its own lanes are measured', (machine, gpu, mode, queues) => {
  expect(driverModeOf(machine, gpu)).toBe(mode);
  expect(LANES.map((lane) => queueOfLane(lane, mode))).toEqual(queues);
});

test('hardware scheduling is on, off or unknown', () => {
  const answers = ['    HwSchMode    REG_DWORD    0x2\r\n', 'HwSchMode REG_DWORD 0x1', ''];
  expect(answers.map(parseHardwareScheduling)).toEqual([true, false, null]);
});
