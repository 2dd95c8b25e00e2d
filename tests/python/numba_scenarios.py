"""The Python SDK on a real GPU, through Numba."""

import numpy

numpy.row_stack = numpy.vstack  # some releases of Numba still import it

from numba import cuda  # noqa: E402
from scenario import run_named  # noqa: E402

from warpwatch import Run  # noqa: E402
from warpwatch.numba import grid_cancelled, tick  # noqa: E402


@cuda.jit
def sweeps(block_sweeps, progress):
    grid = cuda.cg.this_grid()
    while True:
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(block_sweeps, 0, 1)
        if cuda.grid(1) == 0:
            tick(progress, 1)
        if grid_cancelled(progress, grid):
            return


def cooperative_cancels():
    blocks = cuda.get_current_device().MULTIPROCESSOR_COUNT
    for _ in range(50):
        block_sweeps = cuda.to_device(numpy.zeros(1, numpy.int64))
        run = Run("solver")
        run.launch(sweeps, blocks, 256, block_sweeps)
        run.cancel()
        result = run.wait()
        assert (result.outcome, block_sweeps[0]) == ("cancelled", result.done * blocks)


run_named(globals())
