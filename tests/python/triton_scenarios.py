"""The Python SDK on a real GPU, through Triton and PyTorch."""

import time

import torch
import triton
import triton.language as tl
from gpu_clock import keep_busy
from scenario import log_of, run_named

from warpwatch import Run, track
from warpwatch.triton import cancelled, tick


@triton.autotune([triton.Config({"BLOCK": size}) for size in (128, 256, 1024)], key=[])
@triton.jit
def fill(x, progress, BLOCK: tl.constexpr):
    tl.store(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1)
    tick(progress, BLOCK)


def autotuned():
    x = torch.zeros(1 << 24, device="cuda")
    with Run("autotuned", len(x)) as run:
        run.launch(fill, lambda meta: (len(x) // meta["BLOCK"],), x)
        assert x.sum().item() == len(x)


@triton.jit
def rounds(sums, progress):
    while not cancelled(progress):
        tl.atomic_add(sums, tl.sum(tl.load(sums + 1 + tl.arange(0, 1024))))  # holds barriers
        tick(progress)


def until_cancelled():
    sums = torch.ones(1025, dtype=torch.int64, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        run = Run("cancellable")
        run.launch(rounds, (4000,), sums)
    result = run.wait()
    assert result.outcome == "cancelled" and sums[0].item() == 1 + result.done * 1024


@triton.jit
def stuck(released, progress):
    if cancelled(progress):
        return
    while tl.program_id(0) == 17 and tl.load(released, volatile=True) == 0:
        pass
    tick(progress)


def stuck_block_of_100000():
    released = torch.zeros(1, dtype=torch.int32, device="cuda")
    with Run("stuck", 100_000, block_map=True) as run:
        run.launch(stuck, (100_000,), released)
        released.cpu()


def track_follows_the_gpu():
    with torch.cuda.stream(torch.cuda.Stream()):
        loop = track(range(5), "queued")
        for _ in loop:
            keep_busy(0.75)
        time.sleep(0.6)
        assert not torch.cuda.current_stream().query() and '"done":5' not in log_of(loop)
    loop.wait()


def track_around_a_capture():
    x, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    x.add_(1)
    for step in track(range(4), "capturing"):
        if step == 1:
            with torch.cuda.graph(graph):
                x.add_(1)
                time.sleep(0.2)
        elif step > 1:
            graph.replay()
    assert x.item() == 3


if __name__ == "__main__":
    run_named(globals())
