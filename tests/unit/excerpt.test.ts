import { expect, test } from 'vitest';
import { excerptAt, excerptOfCrash } from '../../src/core/why/excerpt.ts';

const at = (line, ...file) =>
  excerptAt({ file: '/a.py', line, function: 'f' }, (near) => file[near.line - 1] ?? null)?.lines;

test('the lines around keep their shape, without a common indent or blank ends', () => {
  expect(at(3, '', '    for x in xs:', '        step(x)', '', '    save()', 'far')).toEqual([
    { line: 2, text: 'for x in xs:' },
    { line: 3, text: '    step(x)' },
    { line: 4, text: '' },
    { line: 5, text: 'save()' },
  ]);
});

test('a file of one line gives that line, and a line that cannot be read gives nothing', () => {
  expect(at(1, 'go()')).toEqual([{ line: 1, text: 'go()' }]);
  expect(at(2, 'go()')).toBeUndefined();
});

test('a crash is shown at the user’s last line, not in a library', () => {
  const traceback = `Traceback (most recent call last):
  File "/home/me/train.py", line 9, in step
    out = model(x)
          ^^^^^^^^
  File "/env/lib/python3.12/site-packages/torch/nn/modules/linear.py", line 125, in forward
    return F.linear(input, self.weight)
RuntimeError: shapes cannot be multiplied`;
  expect(excerptOfCrash(traceback)).toMatchObject({
    function: 'step',
    lines: [{ line: 9, text: 'out = model(x)' }],
  });
  expect(excerptOfCrash('  File "/home/me/gone.py", line 1, in <module>\nKeyError: 1')).toBeNull();
});
