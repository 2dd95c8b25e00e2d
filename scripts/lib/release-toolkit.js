import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createCondaEnvironment } from './conda.js';
import { announce, CACHE } from './shell.js';

const PREFIX = join(CACHE, 'cuda12');
const PACKAGES = [
  'cuda-version=12.9',
  'cuda-nvcc-tools',
  'cuda-nvcc-impl',
  'cuda-cudart-static',
  'cuda-nvtx-dev',
];

/** CUDA 12, which still reaches the GTX 10 series: the nvcc that CUDACXX names, else conda-forge's. */
export function ensureReleaseToolkit() {
  if (process.env.CUDACXX) return process.env.CUDACXX;
  const nvcc = join(
    PREFIX,
    ...(process.platform === 'win32' ? ['Library', 'bin', 'nvcc.exe'] : ['bin', 'nvcc']),
  );
  if (existsSync(nvcc)) return nvcc;
  announce('Installing CUDA 12 from conda-forge');
  createCondaEnvironment(PREFIX, PACKAGES);
  return nvcc;
}
