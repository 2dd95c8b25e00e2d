import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { nvidiaIncludeDirs } from '../../scripts/lib/nvidia-headers.js';
import { CAN_BUILD_FOR_WINDOWS } from '../../scripts/lib/system-packages.js';
import { freshDir } from '../support/logs.ts';
import { buildScenarios, compile, CPU_RUNTIME, FLAGS, MINGW } from '../support/mingw.ts';
import { ROOT } from '../support/scratch.ts';

/** With the two macros that Microsoft's has, and mingw's leaves out of C++. */
const WINDOWS_H = `#include <windows.h>
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))`;

describe.skipIf(!CAN_BUILD_FOR_WINDOWS)('built for Windows with mingw-w64', () => {
  test('programs that use the SDK compile and link', () => {
    expect(() => buildScenarios(freshDir())).not.toThrow();
  }, 600_000);

  test.for([
    ['before it', `${WINDOWS_H}\n#include <warpwatch.hpp>`],
    ['after it', `#include <warpwatch.hpp>\n${WINDOWS_H}\nint least = min(1, 2);`],
    ['left out', '#include <warpwatch.hpp>\n#ifdef _WINDOWS_\n#error It came in.\n#endif'],
    ['brought by NVTX', `#define WARPWATCH_WINDOWS_NVTX\n#include <warpwatch.hpp>\nHANDLE h;`],
  ])('the SDK compiles with windows.h %s', ([, source], { skip }) => {
    const toolkit = nvidiaIncludeDirs();
    const has = (header) => toolkit.some((dir) => existsSync(join(dir, header)));
    skip(!has('cuda_runtime.h') || !has('nvtx3/nvToolsExt.h'), 'There is no CUDA toolkit.');
    const includes = toolkit.flatMap((dir) => ['-isystem', dir]);
    const flags = [...FLAGS, ...includes, '-DWARPWATCH_CUDA', '-fsyntax-only', '-xc++', '-'];
    // Microsoft's library is proof against those macros, and this one is not, so it comes first.
    const input = `#include <bits/stdc++.h>\n${source}`;
    expect(String(spawnSync(MINGW, flags, { cwd: ROOT, input }).stderr)).toBe('');
  });

  test('the addon’s own host code compiles', () => {
    const includes = [
      'kernels',
      'node_modules/node-addon-api',
      'node_modules/node-api-headers/include',
    ];
    const flags = [
      '-fsyntax-only',
      '-DNOMINMAX',
      '-DNAPI_CPP_EXCEPTIONS',
      ...CPU_RUNTIME,
      ...includes.flatMap((dir) => ['-isystem', dir]),
    ];
    const sources = readdirSync(join(ROOT, 'native'), { recursive: true }).filter(
      (name) => /\.cpp$|graphics/.test(name) && name.startsWith('addon'),
    );
    expect(() =>
      compile(...flags, '-xc++', ...sources.map((name) => `native/${name}`)),
    ).not.toThrow();
  });
});
