"""Warpwatch: live progress from inside a running GPU kernel.

    with warpwatch.Run("matmul", total=programs) as run:
        run.launch(kernel, grid, a, b, c)  # the kernel calls tick(progress)

    for batch in warpwatch.track(batches):  # counts what the GPU has finished
        model(batch)

The run appears in the Warpwatch app and in `warpwatch list`. Nothing needs to be listening.
What kernels call is in `warpwatch.triton`, `warpwatch.cupy` and `warpwatch.numba`.
WARPWATCH_DISABLE=1 turns it all off.
"""

from . import _stacks
from ._run import Run
from ._surroundings import switched_on as _switched_on
from ._track import Tracked, track
from ._types import Cancelled, Error, Result

__all__ = ["Cancelled", "Error", "Result", "Run", "Tracked", "track"]

# Now, and not with the first run: a spawned worker imports us and opens none.
if not _switched_on("WARPWATCH_DISABLE", False):
    _stacks.offer()
