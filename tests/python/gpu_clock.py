"""Keeps PyTorch's current stream busy for a time.

`torch.cuda._sleep` counts a multiprocessor's cycles, which are no clock on a shared card.
"""

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import globaltimer


@triton.jit(do_not_specialize=["milliseconds"])
def _spin(ended_at, milliseconds):
    began = globaltimer()
    now = began
    while (now - began) // 1_000_000 < milliseconds:
        now = globaltimer()
    tl.store(ended_at, now)


def keep_busy(seconds):
    _spin[(1,)](_ended_at, round(1000 * seconds), num_warps=1)


_ended_at = torch.zeros(1, dtype=torch.int64, device="cuda")
keep_busy(0)  # compiling and loading it later would wait for the GPU
