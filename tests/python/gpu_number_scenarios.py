"""Values that are made on a real GPU. Each scenario gives a spike of 1024, and ends on 0."""

import time

import cupy
import torch
import triton
import triton.language as tl
from gpu_clock import keep_busy
from scenario import run_named

import warpwatch.cupy
from warpwatch import Run
from warpwatch.triton import value

NUMBERS = (3.0, 1024.0, 2.0, 0.0)


def scalars(make):
    with Run("scalars") as run:
        run.value("warm-up", make(1.0))
        time.sleep(0.3)
        numbers = [make(number) for number in NUMBERS]
        run.value("warm-up", make(1.0))
        time.sleep(0.3)
        keep_busy(1)
        for number in numbers:
            run.value("x", number)
        assert not torch.cuda.current_stream().query(), "taking a value waited for the GPU"
        run.launched()
        run.wait()


def torch_scalars():
    scalars(lambda number: torch.tensor(number, device="cuda", requires_grad=True))


def cupy_scalars():
    scalars(cupy.array)


def changed_in_place(number):
    with Run("in place") as run:
        for each in NUMBERS:
            number += each
            run.value("x", number)
            number *= 0
        run.launched()
        run.wait()


def torch_in_place():
    changed_in_place(torch.zeros((), device="cuda"))


def cupy_in_place():
    changed_in_place(cupy.zeros(()))


def cupy_kernel():
    source = """extern "C" __global__ void give(const double* numbers, warpwatch::Value x,
                                                warpwatch::Progress) {
      for (int i = 0; i < 4; ++i) x.set(numbers[i]);
    }"""
    kernel = cupy.RawKernel(warpwatch.cupy.HEADER + source, "give")
    with Run("kernel") as run:
        run.launch(kernel, 1, 1, cupy.array(NUMBERS), cupy.uint64(run.value("x")))


@triton.jit
def give(numbers, x, progress):
    for i in range(4):
        value(x, tl.load(numbers + i))


def triton_kernel():
    with Run("kernel") as run:
        run.launch(give, (1,), torch.tensor(NUMBERS, device="cuda"), run.value("x"))


run_named(globals())
