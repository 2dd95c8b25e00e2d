"""Values, with no GPU and on the scripted driver. The C++ twins have the same names."""

import ctypes
import math
import struct
import time

from scenario import run_named

from warpwatch import Run
from warpwatch._layout import VALUE_CELLS


def gives_values():
    with Run("training", 100_000) as run:
        for step in range(100_000):
            run.value(
                "loss", 1e6 if step == 500 else math.nan if step == 70_000 else 1 / (step + 1)
            )
            run.tick()
            if step % 1000 == 0:
                time.sleep(0.003)


def kernel_gives_values():
    from scripted_driver import driver

    def kernel():
        for value in (4.0, 1024.0, 0.0):
            word = ~struct.unpack("q", struct.pack("d", value))[0]
            cells[struct.unpack("I", struct.pack("f", value))[0] >> 23] = word
            cells[VALUE_CELLS] = word

    run = Run("solver")
    cells = (ctypes.c_int64 * (VALUE_CELLS + 1)).from_address(run.value("residual"))
    driver.launch(kernel)
    run.launched()
    run.wait()


run_named(globals())
