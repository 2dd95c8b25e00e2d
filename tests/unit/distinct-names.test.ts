import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { runTable } from '../../src/cli/terminal/run-table.ts';
import { partedNames } from '../../src/core/listing/distinct-names.ts';
import { snapshotOf, start } from '../support/logs.ts';

test.each([
  [['python sweep.py --model big --lr 0.01', 'python sweep.py --model big --lr 0.03'], '--lr 0.01'],
  [
    ['python a.py /data/runs/2026/left.yaml', 'python a.py /data/runs/2026/right.yaml'],
    'left.yaml',
  ],
  [
    ['0.1 --seed 0', '0.1 --seed 1', '0.3 --seed 0'].map(
      (end) => `python sweep.py --model big --lr ${end}`,
    ),
    '--lr 0.1 --seed 0',
  ],
  [
    ['1 --batch-size 64 --seed 0', '1 --batch-size 64 --seed 1', '3 --batch-size 64 --seed 0'].map(
      (end) => `python sweep.py --model big --lr ${end}`,
    ),
    '--lr 1 … --seed 0',
  ],
  [['resnet 1', 'resnet 2'], undefined],
  [['the same long name, twice over', 'the same long name, twice over'], undefined],
])('of %j, the first keeps %s', (names, kept) => {
  expect(partedNames(names).get(names[0])?.distinct).toBe(kept);
});

test('a narrow table keeps the end in which names differ', () => {
  const runs = [1, 2].map((seed) =>
    snapshotOf([start({ name: `python train.py --config a/long/path.yaml --seed ${seed}` })]),
  );
  const [, ...rows] = runTable({ isTTY: true, columns: 80 }, runs).map(stripVTControlCharacters);
  expect(rows).toEqual([
    expect.stringMatching(/python.*…--seed 1 /),
    expect.stringMatching(/…--seed 2 /),
  ]);
});
