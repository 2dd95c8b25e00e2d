import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { nvidiaIncludeDirs } from '../../scripts/lib/nvidia-headers.js';
import { findCudaError } from '../../src/core/gpu/cuda-errors.ts';
import { ROOT } from '../support/scratch.ts';

const includes = nvidiaIncludeDirs();
const lacks = (...headers) =>
  !headers.every((header) => includes.some((dir) => existsSync(join(dir, header))));
const matchesIn = (path, pattern) => [...readFileSync(join(ROOT, path), 'utf8').matchAll(pattern)];

/** The compiler's complaints. */
function check(part, claims = []) {
  const flags = ['-std=c++17', '-fsyntax-only', `-DCHECK_${part}`, '-xc++', '-'];
  const input = [`#include "${join(ROOT, 'tests/native/nvidia_headers.cpp')}"`, ...claims];
  const dirs = includes.flatMap((dir) => ['-isystem', dir]);
  const { status, stderr } = spawnSync('c++', [...dirs, ...flags], { input: input.join('\n') });
  return status === 0 ? '' : String(stderr);
}

test.skipIf(lacks('cuda.h'))('the injected library calls the driver as cuda.h declares', () => {
  const functions = matchesIn('native/inject/driver/driver.hpp', /\(\*(\w+)\)[^;]*?cu\("(\w+)"\)/g);
  const claims = functions.map(
    ([, ours, theirs]) =>
      `static_assert(takes_the_same(decltype(Driver::${ours}){}, decltype(&${theirs}){}));`,
  );
  expect(functions.length).toBeGreaterThan(20);
  expect(check('DRIVER', claims)).toBe('');
});

test.skipIf(lacks('cuda.h'))(
  'the calls that we stand in for have their arguments where we look',
  () => {
    const header = readFileSync(
      includes.map((dir) => join(dir, 'cuda.h')).find(existsSync),
      'utf8',
    );
    const calls = matchesIn(
      'native/inject/driver/hooked_calls.def',
      /(?:CALL|PTSZ|PTDS|PLAIN)\((cu\w+)(?:, (\w+), (\w+), (\w+))?\)/g,
    );
    // Older versions of a call are declared only for the driver's own build.
    const declared = calls.filter(
      ([, name]) => header.includes(name) && !/^cu(GraphInstantiate|CtxCreate)_v[23]$/.test(name),
    );
    const claims = declared.flatMap(([, name, kind = 'plain', first, second]) => {
      const has = (type, index) =>
        `static_assert(has_at<${type}, ${index}>(decltype(&${name}){}));`;
      const hasStream = /^(copy|copy_.d|stream_wait)$/.test(kind) && second !== 'kNone';
      return [
        has('void', -1),
        hasStream ? has('CUstream', second) : [],
        kind === 'copy' ? has('size_t', first) : [],
        kind === 'launch' ? has('CUstream', 8) : [],
        kind === 'get_symbol' ? has('const char*', first) : [],
      ].flat();
    });
    expect(declared.length).toBeGreaterThan(80);
    expect(check('DRIVER', claims)).toBe('');
  },
);

test.skipIf(lacks('cuda.h'))('the Python SDK’s functions and constants are in cuda.h', () => {
  const source = 'sdk/python/warpwatch/_gpu/driver.py';
  const theirs = {
    NOT_READY: 'CUDA_ERROR_NOT_READY',
    CONTEXT_DESTROYED: 'CUDA_ERROR_CONTEXT_IS_DESTROYED',
    _RELAXED_CAPTURE: 'CU_STREAM_CAPTURE_MODE_RELAXED',
    _KERNEL_EXEC_TIMEOUT: 'CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT',
  };
  const claims = [
    ...matchesIn(source, /^([A-Z_]+) = (\d+)$/gm).map(
      ([, name, value]) => `SAME_VALUE(${value}, ${theirs[name]});`,
    ),
    ...matchesIn(source, /\bcu[A-Z]\w+/g).map(([name]) => `static_assert(sizeof(&${name}));`),
  ];
  expect(claims.length).toBeGreaterThan(20);
  expect(check('DRIVER', claims)).toBe('');
});

test.skipIf(lacks('cuda.h', 'sanitizer.h'))('our Sanitizer API is that of sanitizer.h', () => {
  expect(check('SANITIZER')).toBe('');
});

describe.skipIf(lacks('cuda.h', 'nccl.h'))('nccl.h', () => {
  test('has the arguments of each hooked call where we look', () => {
    const calls = matchesIn(
      'native/inject/nccl/hooked_calls.def',
      /^(COLLECTIVE|TRANSFER|CONTROL)\((nccl\w+), \w+(?:, (\d), (\w+), (\w+), (\d))?\)/gm,
    );
    const claims = calls.flatMap(([, macro, base, count, reduction, rank, communicator]) =>
      [base, ...(macro === 'COLLECTIVE' ? [`${base}Config`] : [])].flatMap((name) => {
        const places = {
          ...{ void: -1, size_t: count, ncclDataType_t: count && `${count} + 1` },
          ...{ ncclRedOp_t: reduction, int: rank, ncclComm_t: communicator },
          cudaStream_t: communicator && `${communicator} + 1`,
        };
        return Object.entries(places)
          .filter(([, index]) => index && index !== 'kNone')
          .map(([type, index]) => `static_assert(has_at<${type}, ${index}>(&${name}));`);
      }),
    );
    expect(calls.length).toBeGreaterThan(18);
    expect(check('NCCL', claims)).toBe('');
  });

  test('numbers its types and reductions as we name them', () => {
    const theirs = { product: 'Prod', average: 'Avg' };
    const lists = matchesIn('native/inject/nccl/nccl_layouts.hpp', /\[\] = \{([^}]*)\}/g);
    const claims = lists.flatMap(([, list]) =>
      JSON.parse(`[${list}]`).map((name, number) => {
        const constant = theirs[name] ?? name[0].toUpperCase() + name.slice(1).replace('_', '');
        return `SAME_VALUE(${number}, nccl${constant});`;
      }),
    );
    expect(claims.length).toBeGreaterThan(15);
    expect(check('NCCL', claims)).toBe('');
  });

  test('declares what the scripted NCCL does', () => {
    const claims = matchesIn('tests/native/scripted_nccl.hpp', /^SCRIPTED_API int (\w+)/gm).map(
      ([, name]) => `static_assert(takes_the_same(&scripted_nccl::${name}, &::${name}));`,
    );
    expect(claims.length).toBeGreaterThan(12);
    expect(check('NCCL', claims)).toBe('');
  });
});

test.skipIf(lacks('nvml.h'))('our NVML is that of nvml.h', () => {
  expect(check('NVML')).toBe('');
});

test.skipIf(lacks('driver_types.h'))(
  'every error code has the toolkit’s name and stickiness',
  () => {
    const header = readFileSync(
      includes.map((dir) => join(dir, 'driver_types.h')).find(existsSync),
      'utf8',
    );
    const codes = [...header.matchAll(/\/\*\*((?:(?!\*\/).)*)\*\/\s*(cudaError\w+)\s*=\s*(\d+)/gs)];
    expect(codes.length).toBeGreaterThan(100);
    for (const [, comment, name, code] of codes) {
      expect(findCudaError(code), code).toMatchObject({ name, sticky: /relaunched/.test(comment) });
      expect(findCudaError(name).code).toBe(Number(code));
    }
  },
);
