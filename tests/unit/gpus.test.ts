import { expect, test } from 'vitest';
import { chooseGpu, obstacleOfGpu } from '../../src/core/gpu/gpus.ts';

const card = (index, architecture) => ({ index, name: 'Card', architecture, mapsHostMemory: true });
const facts = (changes) => ({
  builtWithCuda: true,
  runtimeVersion: 13000,
  driverVersion: 13000,
  oldestArchitecture: 75,
  architectures: [75, 80, 90],
  error: null,
  devices: [],
  visibleDevices: null,
  platform: 'linux',
  ...changes,
});

test.each([
  [{ builtWithCuda: false }, /no working nvcc/],
  [{ builtWithCuda: false, platform: 'darwin' }, /macOS/],
  [{ driverVersion: 0, error: { code: 35 } }, /No NVIDIA driver/],
  [{ driverVersion: 12040, error: { code: 35 } }, /supports CUDA 12\.4.*needs 13\.0/],
  [{ error: { code: 100 } }, /found no GPU/],
  [{ error: { code: 100 }, visibleDevices: '7' }, /CUDA_VISIBLE_DEVICES="7"/],
  [{ error: { code: 803, name: 'cudaErrorSystemDriverMismatch' } }, /DriverMismatch/],
  [{ devices: [card(0, 61)] }, /no code for the Card \(sm_61\)/],
])('%j has its own cause', (changes, cause) => {
  expect(chooseGpu(facts(changes), null).cause).toMatch(cause);
});

test('the first usable GPU is chosen, but a named one is never swapped for another', () => {
  const mixed = facts({ devices: [card(0, 61), card(1, 90)] });
  expect(chooseGpu(mixed, null).index).toBe(1);
  expect(chooseGpu(mixed, 0).cause).toMatch(/no code/);
  expect(chooseGpu(mixed, 2).fix).toBe('Choose from 0 (Card), 1 (Card).');
});

test('a card with no machine code needs a driver that can compile PTX', () => {
  const facts = { oldestArchitecture: 61, architectures: [61, 80, 90], runtimeVersion: 12090 };
  const obstacleOf = (architecture, driverVersion) =>
    obstacleOfGpu(
      { ...facts, driverVersion },
      { name: 'card', architecture, mapsHostMemory: true },
    );
  expect(obstacleOf(75, 12020).fix).toContain('CUDAARCHS=75');
  expect([obstacleOf(75, 12090), obstacleOf(86, 12020)]).toEqual([null, null]);
});
