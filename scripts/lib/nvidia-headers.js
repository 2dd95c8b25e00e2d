import { cpSync, existsSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONDA, createCondaEnvironment, findCondaPackage } from './conda.js';
import { announce, CACHE, which } from './shell.js';

const PREFIX = join(CACHE, 'nvidia-headers');
const NCCL = { name: 'nccl', version: '2.32.3.1', build: 'h4d09622_0' };

/** A toolkit may lack the headers of NVML, the Sanitizer API and NCCL. conda-forge has them all. */
export function ensureNvidiaHeaders() {
  const header = join(PREFIX, 'include', 'nccl.h');
  if (!CONDA || process.platform !== 'linux' || existsSync(header)) return;
  announce('Installing NVIDIA’s headers');
  rmSync(PREFIX, { recursive: true, force: true });
  createCondaEnvironment(PREFIX, ['cuda-nvml-dev', 'cuda-sanitizer-api']);
  const unpacked = join(PREFIX, 'nccl');
  createCondaEnvironment(unpacked, [findCondaPackage(NCCL)]);
  cpSync(join(unpacked, 'include', 'nccl.h'), header);
  rmSync(unpacked, { recursive: true });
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
