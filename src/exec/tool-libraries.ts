/** Finds NVIDIA's tool libraries. The Sanitizer API may not be redistributed, so it is the user's. */
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

const SANITIZER = 'libsanitizer-public.so';
const CUPTIS = ['libcupti.so.13', 'libcupti.so.12'];

/** The most likely first. */
export function toolLibraries(): { sanitizers: string[]; cuptis: string[] } {
  const roots = toolkitRoots();
  const within = (folders: string[], names: string[]): string[] => {
    const paths = roots.flatMap((root) =>
      folders.flatMap((folder) => names.map((name) => join(root, folder, name))),
    );
    return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
  };
  return {
    sanitizers: within(
      ['compute-sanitizer', 'lib/nvidia-cuda-toolkit/compute-sanitizer', '.'],
      [SANITIZER],
    ),
    // Bare names are left to the program's own library path.
    cuptis: [...within(['extras/CUPTI/lib64', 'lib64', 'lib'], CUPTIS), ...CUPTIS],
  };
}

function toolkitRoots(): string[] {
  const { CUDA_HOME, CUDA_PATH, CUDA_ROOT, CONDA_PREFIX, NVHPC_ROOT, PATH = '' } = process.env;
  const ofTools = PATH.split(delimiter)
    .flatMap((folder) => ['compute-sanitizer', 'nvcc'].map((tool) => join(folder, tool)))
    .filter((tool) => existsSync(tool))
    .map((tool) => dirname(dirname(realpathSync(tool))));
  const installed = (existsSync('/usr/local') ? readdirSync('/usr/local') : [])
    .filter((name) => name.startsWith('cuda-'))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join('/usr/local', name));
  const named = [
    CUDA_HOME,
    CUDA_PATH,
    CUDA_ROOT,
    CONDA_PREFIX,
    NVHPC_ROOT && join(NVHPC_ROOT, 'cuda'),
  ];
  return [...named, ...ofTools, '/usr/local/cuda', ...installed, '/opt/cuda', '/usr'].flatMap(
    (root) => root || [],
  );
}
