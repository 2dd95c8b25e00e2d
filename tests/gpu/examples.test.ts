import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { checkProgram, startProgram } from '../support/processes.ts';
import { ROOT } from '../support/scratch.ts';
import { describeOnGpu, pythonLacks } from './gpu.ts';

// Some releases of Numba still import a name that NumPy has dropped.
const RUN_WITH_ROW_STACK = `import numpy, runpy, sys
numpy.row_stack = numpy.vstack
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")`;

function expectWholeRun(program) {
  expect(program.code, program.stderr).toBe(0);
  const [run] = program.runs();
  expect(run).toMatchObject({ state: 'done', backend: 'cuda', percent: 100, done: run.total });
}

describeOnGpu('the examples, each of which checks its own result', () => {
  test.each([
    ['three_lines', 20_000],
    ['hot_loop', 500_000_000],
    ['graph_and_phases', 10_000],
    ['cooperative_solver', 10_000],
  ])('%s.cu', async (name, size) => {
    expectWholeRun(await startProgram(checkProgram(name), [String(size)]).ended);
  });

  test('three_lines.cu, compiled with WARPWATCH_DISABLE, gets its result and no log', async () => {
    const program = await startProgram(checkProgram('three_lines_disabled'), ['1000']).ended;
    expect([program.code, program.runs()]).toEqual([0, []]);
  });

  test.for([
    ['triton_matmul', 100, 'triton'],
    ['torch_loop', 50, 'torch'],
    ['cupy_walks', 500_000_000, 'cupy'],
    ['numba_cosine', 10_000, 'numba'],
  ])('%s.py', async ([name, size, framework], { skip }) => {
    skip(pythonLacks(framework), `${framework} is not installed`);
    const prefix = framework === 'numba' ? ['-c', RUN_WITH_ROW_STACK] : [];
    const script = join(ROOT, 'examples', 'python', `${name}.py`);
    expectWholeRun(await startProgram(GPU_PYTHON, [...prefix, script, String(size)]).ended);
  });
});
