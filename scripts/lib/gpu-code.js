// Reads which GPU code a binary holds, so that a release cannot go out without any.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from './shell.js';

const FATBIN_START = Buffer.from([0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0]);
const KINDS = new Map([
  [1, 'compute'],
  [2, 'sm'],
]);
// Machine code runs on its whole generation: that for 6.0 on 6.1 too. A driver older than the toolkit
// cannot compile PTX, so that serves only for cards which came later.
const GENERATIONS = [60, 70, 80, 90, 100, 120];
const MACHINE_CODE = GENERATIONS.map((number) => `sm_${number}`);
const WANTED = {
  'warpwatch.node': [...MACHINE_CODE, 'compute_90'],
  ...(process.platform === 'linux' && { 'block-exit.fatbin': MACHINE_CODE }),
};

/** As CMake takes them. */
export const releaseArchitectures = () =>
  GENERATIONS.map((number) => (number === 90 ? number : `${number}-real`)).join(';');

/**
 * As nvcc names them: sm_61 is machine code, and compute_90 is PTX.
 * @param {Buffer} binary
 */
export function gpuCodeIn(binary) {
  /** @type {Set<string>} */
  const found = new Set();
  for (let start = 0; (start = binary.indexOf(FATBIN_START, start)) >= 0; start += 16) {
    const end = Math.min(binary.length, start + 16 + Number(binary.readBigUInt64LE(start + 8)));
    for (let entry = start + 16; entry + 32 <= end && KINDS.has(binary.readUInt16LE(entry));) {
      found.add(`${KINDS.get(binary.readUInt16LE(entry))}_${binary.readUInt32LE(entry + 28)}`);
      entry +=
        Math.max(32, binary.readUInt32LE(entry + 4)) + Number(binary.readBigUInt64LE(entry + 8));
    }
  }
  return [...found].sort();
}

/**
 * Says what the build holds, or refuses it.
 * @param {string} out
 */
export function checkGpuCode(out) {
  const lines = Object.entries(WANTED).map(([name, wanted]) => {
    const path = join(out, 'native', name);
    const found = existsSync(path) ? gpuCodeIn(readFileSync(path)) : [];
    const missing = wanted.filter((code) => !found.includes(code));
    if (missing.length === 0) return `${name} holds ${found.join(', ')}`;
    throw new SetupError(
      `${name} has no GPU code for ${missing.join(', ')}, so it cannot be released. Build it with CUDA 12.8 or 12.9.`,
    );
  });
  return lines.join('\n  ');
}
