import { expect, test } from 'vitest';
import { distinctStarts } from '../../src/core/listing/distinct-names.ts';

test.each([
  [['python sweep.py --model big --lr 0.01', 'python sweep.py --model big --lr 0.03'], '--lr 0.01'],
  [
    ['python a.py /data/runs/2026/left.yaml', 'python a.py /data/runs/2026/right.yaml'],
    'left.yaml',
  ],
  [['resnet 1', 'resnet 2'], undefined],
  [['the same long name, twice over', 'the same long name, twice over'], undefined],
])('of %j, the first keeps %s', (names, kept) => {
  const start = distinctStarts(names).get(names[0]);
  expect(start && names[0].slice(start)).toBe(kept);
});
