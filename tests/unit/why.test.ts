// The GPU's side of `why`, from transcripts that were recorded on an H200. Only their paths and the
// host's name were changed. tests/cli/why.test.ts has the host's side, on real jobs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { functionName } from '../../src/core/why/function-name.ts';
import { tellingFrame } from '../../src/core/why/model.ts';
import { whyOf } from '../../src/core/why/why.ts';
import { formatKernel, formatSpot, formatThread } from '../../src/core/why/words.ts';
import { ROOT } from '../support/scratch.ts';

const recorded = (name: string): string =>
  readFileSync(join(ROOT, 'tests', 'fixtures', 'why', `${name}.why`), 'utf8');
const answerTo = (transcript: string) => whyOf([{ transcript }]);
const kernelIn = (transcript: string) => answerTo(transcript).places[0].kernels[0];
const upTo = (transcript: string, mark: string): string =>
  transcript.slice(0, transcript.indexOf(mark));

/** Each spot in words, with the text of its line. */
function spotsIn(transcript: string) {
  const kernel = kernelIn(transcript);
  return kernel.groups.flatMap((group) =>
    group.spots.map((spot) => [formatSpot(spot, group, kernel), tellingFrame(spot.frames)?.text]),
  );
}

const HALO =
  'In spin, block 17, warp 3 spins at halo.cu:2; its other 7 warps wait at the barrier at halo.cu:3.';

test.each([
  ['halo', HALO],
  [
    'divergent-barrier',
    'In exchange, block 0, warp 1 spins at hanging_kernels.cuh:23; its other warp waits at the barrier at hanging_kernels.cuh:19.',
  ],
  [
    'named-barriers',
    'In pipeline, block 17, warp 0 waits at the barrier at hanging_kernels.cuh:33; its other 3 warps wait at the barrier at hanging_kernels.cuh:35.',
  ],
  ['barrier-in-a-graph', 'In stage, block 77 spins at hanging_kernels.cuh:52.'],
  ['lock-never-released', 'In accumulate, 7 blocks (1, 7, …) spin at hanging_kernels.cuh:65.'],
  // The program was built on another machine, so the debugger has no source files.
  ['source-elsewhere', 'In accumulate, 7 blocks (0, 1, 3, 4, …) spin at hanging_kernels.cuh:65.'],
  [
    'triton',
    'In relay, block 37, warp 0 spins at verdict_scenarios.py:127; its other 3 warps wait at the barrier at verdict_scenarios.py:127.',
  ],
])('%s is put in one sentence', (name, summary) => {
  expect(answerTo(recorded(name))).toMatchObject({ summary, gaps: [] });
});

test('the odd block comes first, and every thread is counted once', () => {
  const kernel = kernelIn(recorded('halo'));
  expect(formatKernel(kernel)).toBe('spin, 1,056 blocks of 256 threads');
  expect(kernel.groups).toMatchObject([
    { blocks: 1, examples: [[17, 0, 0]], spots: [{ threads: 32, warps: [3] }, { threads: 224 }] },
    { blocks: 1055, spots: [{ threads: 1055 * 256 }] },
  ]);
  expect(spotsIn(recorded('halo'))).toEqual([
    ['block 17, warp 3 spins at halo.cu:2', expect.stringContaining('while (!*f')],
    ['its other 7 warps wait at the barrier at halo.cu:3', '__syncthreads();'],
    ['1,055 blocks (0, 4, 9, 13, …) spin at halo.cu:4', 'while (!f[1] && clock64()<e) {}'],
  ]);
});

test('a barrier has its own line, though cuda-gdb gives the next', () => {
  const transcript = recorded('halo');
  const rowsOfTheOddBlock = transcript.match(/^ +\(17,0,0\) .* \(17,0,0\) .*$/gm) ?? [];
  expect(new Set(rowsOfTheOddBlock.map((row) => row.trim().at(-1)))).toEqual(new Set('24'));
  expect(kernelIn(transcript).groups[0].spots[1]).toMatchObject({
    doing: 'waits',
    frames: [{ file: '/home/me/halo/halo.cu', line: 3 }],
  });
});

test('two barriers of one block are told apart', () => {
  expect(spotsIn(recorded('named-barriers')).map(([, text]) => text)).toEqual([
    expect.stringContaining('bar.sync 1'),
    expect.stringContaining('bar.sync 2'),
  ]);
});

test('with no lines, it gives function and offset, and asks for -lineinfo', () => {
  expect(answerTo(recorded('halo-without-lines'))).toMatchObject({
    summary:
      'In spin, block 17, warp 3 spins at spin+0x120; its other 7 warps wait at the barrier at spin+0x150.',
    gaps: [expect.stringContaining('Compile it with -lineinfo')],
  });
});

test('a Triton job has the Python stack beside its kernel, without our own threads', () => {
  const { takenAt, places } = answerTo(recorded('triton'));
  const [place] = places;
  expect([takenAt, place.host]).toEqual(['2026-12-25T21:03:24Z', 'node1']);
  expect(place.threads.map((thread, index) => formatThread(thread, index, place))).toEqual([
    'Main thread, waiting in cudaDeviceSynchronize',
  ]);
  expect(tellingFrame(place.threads[0].frames)?.function).toBe('triton_flag_never_set');
});

test('the rank whose kernel differs comes first', () => {
  const names = ['barrier-in-a-graph', 'barrier-in-a-graph', 'halo', 'barrier-in-a-graph'];
  const { summary } = whyOf(names.map((name, rank) => ({ transcript: recorded(name), rank })));
  expect(summary).toMatch(/^In spin of rank 2, block 17.* In stage of ranks 0, 1, 3, block 77 /);
});

test('an attach that the driver broke off is told of, and its own call is not the job’s', () => {
  const { summary, gaps } = answerTo(recorded('broken-attach'));
  expect(gaps).toContainEqual(expect.stringContaining('failed while cuda-gdb was attaching'));
  expect(summary).toMatch(/^Process 3889 is in (read|goes_on_when_told)\b/);
});

test('a kernel in an anonymous namespace has its name, and cuda-gdb 13.2 is understood', () => {
  const { summary, gaps, places } = answerTo(recorded('anonymous-namespace'));
  expect(summary).toMatch(/^In accrue, 8 blocks .* spin at hanging_kernels.cuh:73\.$/);
  expect(places[0].kernels[0].groups[0].spots[0].frames[0].function).toBe('accrue');
  expect([gaps, places[0].cudaCall]).toEqual([[], null]);
});

test('a line that a library’s call was inlined from has its source, outside a loop too', () => {
  const { source } = answerTo(
    recorded('lock-never-released')
      .replaceAll('BRA', 'NOP')
      .replaceAll(
        'warpwatch/tests/native/gpu_clock.cuh',
        'cuda/targets/x86_64-linux/include/clock.hpp',
      ),
  );
  expect(source).toMatchObject({ file: expect.stringMatching(/^\/.*hanging_kernels/), line: 65 });
});

test('a template kernel keeps its arguments, in the table and in its stack', () => {
  const { name, groups } = kernelIn(recorded('template'));
  expect(name).toBe('solver::await<(solver::Mode)1, hang()::{lambda(int)#1}>');
  expect(groups[0].spots).toMatchObject([
    { doing: 'spins', frames: [{ function: name, line: 10 }] },
  ]);
});

test.each([
  ['halo(float*, int)', 'halo'],
  ['at::cuda::(anonymous namespace)::spin_kernel(long)', 'at::cuda::spin_kernel'],
  ['void scan<(Mode)1, 4>(float const*)', 'scan<(Mode)1, 4>'],
  ['each<main()::{lambda(int)#1}>(int)', 'each<main()::{lambda(int)#1}>'],
  ['Solver::operator()(int) const', 'Solver::operator()'],
  ['Mesh::operator<(Mesh const&)', 'Mesh::operator<'],
  ['main', 'main'],
])('the function %s is called %s', (signature, name) => {
  expect(functionName(signature)).toBe(name);
});

test('a job that waits for a kernel which cuda-gdb does not find is told of', () => {
  const noKernels = (name: string): string =>
    recorded(name).replace(/@@ kernels\n[^@]*/, '@@ kernels\nNo CUDA kernels.\n');
  expect(answerTo(noKernels('named-barriers')).gaps).toEqual([
    expect.stringContaining('ask again'),
  ]);
  expect(answerTo(noKernels('anonymous-namespace')).gaps).toEqual([]); // it waits for its input
});

describe('a transcript that was cut short', () => {
  test('before the sources, has the lines without their text', () => {
    const cut = upTo(recorded('halo'), '@@ detach');
    expect(answerTo(cut).summary).toBe(HALO);
    expect(spotsIn(cut).map(([, text]) => text)).toEqual([null, null, null]);
  });

  test('before the disassembly, has cuda-gdb’s own lines and claims no barrier', () => {
    expect(answerTo(upTo(recorded('halo'), '@@ place')).summary).toBe(
      'In spin, block 17, warp 3 is at halo.cu:2; its other 7 warps are at halo.cu:4.',
    );
  });

  test('before the debugger, still names the kernel', () => {
    expect(answerTo(upTo(recorded('halo'), '@@ debugger')).summary).toBe(
      'Process 2765 is on the host, waiting for spin.',
    );
  });

  test('to nothing, says so', () => {
    expect(answerTo('')).toMatchObject({ summary: 'No line could be found.', places: [] });
  });

  test.each(['named-barriers', 'triton'])('anywhere in %s, still gives a sentence', (name) => {
    const transcript = recorded(name);
    for (let length = 0; length < transcript.length; length += 97) {
      const { summary } = answerTo(transcript.slice(0, length));
      expect(summary, `${length} characters`).toMatch(/^[A-Z](?!.*(undefined|null|NaN)).*\.$/);
    }
  });
});

test('a stored transcript with the rank on its process line keeps that rank', () => {
  const withRank = (rank: string) =>
    answerTo(recorded('halo').replace(/^(@@ process .*) -$/m, `$1 ${rank}`)).places[0].rank;
  expect(['0', '12', '-'].map(withRank)).toEqual([0, 12, null]);
});

test('a kernel that CuPy compiled from a string is not named by its hash', () => {
  const hashed = recorded('halo').replaceAll('halo.cu', `${'0a16cd41'.repeat(5)}.cubin.cu`);
  expect(answerTo(hashed).summary).toBe(HALO.replaceAll('halo.cu', '<CuPy string>'));
});
