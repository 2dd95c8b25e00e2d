import { existsSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONDA, createCondaEnvironment } from './conda.js';
import { announce, CACHE, which } from './shell.js';

const PREFIX = join(CACHE, 'nvidia-headers');

/** A toolkit may come without the headers of NVML and the Sanitizer API. conda-forge has both. */
export function ensureNvidiaHeaders() {
  const stamp = join(PREFIX, 'warpwatch-headers');
  if (!CONDA || process.platform !== 'linux' || existsSync(stamp)) return;
  announce('Installing NVIDIA’s headers');
  rmSync(PREFIX, { recursive: true, force: true });
  createCondaEnvironment(PREFIX, ['cuda-nvml-dev', 'cuda-sanitizer-api']);
  writeFileSync(stamp, '');
}

/** Those that exist. */
export function nvidiaIncludeDirs() {
  const nvcc = which('nvcc');
  const roots = [
    ...(nvcc ? [dirname(dirname(realpathSync(nvcc)))] : []),
    '/usr/local/cuda',
    PREFIX,
  ];
  const folders = ['include', 'compute-sanitizer/include', 'targets/x86_64-linux/include'];
  return roots.flatMap((root) => folders.map((folder) => join(root, folder))).filter(existsSync);
}
