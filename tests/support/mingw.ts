import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './scratch.ts';

export const MINGW = 'x86_64-w64-mingw32-g++-posix';
export const FLAGS = [
  '-std=c++17',
  '-Wall',
  '-Wextra',
  '-Wconversion',
  '-Werror',
  '-Isdk/cpp/include',
];
export const CPU_RUNTIME = ['-Inative/addon/lab/cpu_runtime'];

export const compile = (...args) => execFileSync(MINGW, [...FLAGS, ...args], { cwd: ROOT });

/** Makes host.exe and scripted.exe. */
export function buildScenarios(dir) {
  const build = (kind, ...flags) =>
    compile(
      ...flags,
      '-static',
      `tests/native/${kind}_scenarios.cpp`,
      '-o',
      join(dir, `${kind}.exe`),
    );
  build('host');
  build('scripted', '-DWARPWATCH_CUDA', ...CPU_RUNTIME);
}
