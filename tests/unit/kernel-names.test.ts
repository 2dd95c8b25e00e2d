import { expect, test } from 'vitest';
import { labelOf, shortKernelName } from '../../src/core/words/kernel-names.ts';
import { NameNumbers } from '../../src/exec/log/name-numbers.ts';
import { jsonLines, snapshotOf, start } from '../support/logs.ts';

test.each([
  ['blink<2>', 'blink<2>'],
  [
    'at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >',
    'vectorized_elementwise_kernel<CUDAFunctor_add>',
  ],
  [
    'at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::MeanOps<float, float>, unsigned int, float, 4> >',
    'reduce_kernel<MeanOps>',
  ],
  ['solver::detail::relax_interior_points<double, 128, true>', 'relax_interior_points<…>'],
  [
    'sm90_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8',
    'sm90_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8',
  ],
])('%s reads as %s', (name, short) => expect(shortKernelName(name)).toBe(short));

test('a graph is named by its kernels, and a doubt is shown as one', () => {
  expect(labelOf({ name: 'CUDA graph', holds: [...'abcdef'] })).toBe(
    'CUDA graph of a, b, c and 3 more',
  );
  expect(labelOf({ name: 'a', oneOf: ['a', 'b'] })).toBe('one of a and b');
});

test('a log gives a long name once, and its reader has it every time', () => {
  const name = `void gemm<${'Tile, '.repeat(20)}float>(Params)`;
  const numbers = new NameNumbers();
  const activityAt = (t) => ({
    ...{ type: 'activity', t, launched: 1, busySeconds: t, copiedBytes: 0, latest: name },
    running: [{ name, since: 0 }],
  });
  const lines = [1, 2, 3].flatMap((t) => numbers.shorten(activityAt(t)));
  const log = jsonLines([start({ unit: 'launches' }), ...lines]);
  expect(log.split(name)).toHaveLength(2);
  expect(snapshotOf(log).activity).toMatchObject({ latest: name, running: [{ name }] });
});
