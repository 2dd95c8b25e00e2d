import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONDA, createCondaEnvironment } from './conda.js';
import { announce, CACHE, ROOT, run } from './shell.js';

const PREFIX = join(CACHE, 'python');
const WINDOWS = process.platform === 'win32';
const SYSTEM_PYTHON = WINDOWS ? 'python' : 'python3';
const TOOLS = [
  'ruff',
  'mypy',
  'setuptools',
  'wheel',
  'ipykernel',
  'nbclient',
  'py-spy',
  'tqdm',
  'rich',
];

export const PYTHON_SDK = join(ROOT, 'sdk', 'python');

/** The user's own, which has PyTorch, Triton, CuPy and Numba if anything here does. */
export const GPU_PYTHON = process.env.PYTHON || SYSTEM_PYTHON;

/** @param {string} name */
export function pythonTool(name) {
  if (!WINDOWS) return join(PREFIX, 'bin', name);
  const places = ['', 'bin', 'Library/bin'].map((dir) => join(PREFIX, dir, `${name}.exe`));
  return places.find((path) => existsSync(path)) ?? join(PREFIX, 'Scripts', `${name}.exe`);
}

/** An environment of our own, with the linter, the type checker and a notebook kernel. */
export function ensurePythonTools() {
  const stamp = join(PREFIX, 'warpwatch-tools');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === TOOLS.join()) return;
  announce(`Installing ${TOOLS.join(', ')}`);
  rmSync(PREFIX, { recursive: true, force: true });
  if (CONDA) {
    createCondaEnvironment(PREFIX, ['python=3.12', 'pip', 'actionlint', ...TOOLS]);
  } else {
    run(SYSTEM_PYTHON, ['-m', 'venv', PREFIX]);
    run(pythonTool('pip'), ['install', '--quiet', ...TOOLS]);
  }
  writeFileSync(stamp, TOOLS.join());
}
