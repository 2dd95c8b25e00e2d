"""Times a Triton matmul with and without a tick a program, interleaved. Prints one JSON line."""

import json
import random
from collections.abc import Callable
from statistics import mean, quantiles
from typing import Any

import torch
import triton
import triton.language as tl

import warpwatch
from warpwatch.triton import cancelled, tick

N, ROUNDS = 8192, 600
PROGRAMS = (N // 128) * (N // 256)
TUNING = {"num_warps": 8, "num_stages": 3}


@triton.jit
def tile(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: int) -> None:
    # Eight rows of tiles at a time, for the L2 cache's sake.
    group, place = tl.program_id(0) // (8 * (n // 256)), tl.program_id(0) % (8 * (n // 256))
    rows = (group * 8 + place % 8) * 128 + tl.arange(0, 128)[:, None]
    columns = place // 8 * 256 + tl.arange(0, 256)[None, :]
    left = a + rows * n + tl.arange(0, 64)[None, :]
    right = b + tl.arange(0, 64)[:, None] * n + columns
    total = tl.zeros((128, 256), tl.float32)
    for _ in range(0, n, 64):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += 64
        right += 64 * n
    tl.store(c + rows * n + columns, total.to(tl.float16))


@triton.jit
def watched(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: int, progress: tl.tensor) -> None:
    if cancelled(progress):
        return
    tile(a, b, c, n)
    tick(progress)


@triton.jit
def recipe(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: int, mapped: tl.tensor) -> None:
    tile(a, b, c, n)
    tl.atomic_add(mapped, 1, sem="acq_rel", scope="sys")


def main() -> None:
    a, b, c = torch.randn(3, N, N, device="cuda", dtype=torch.float16)
    counter = torch.zeros(1, dtype=torch.int64).pin_memory()
    run = warpwatch.Run("matmul", bar=False)
    mapped_run = warpwatch.Run("mapped matmul", bar=False, block_map=True)
    ways: dict[str, Callable[[], Any]] = {
        "plain": lambda: tile[PROGRAMS,](a, b, c, N, **TUNING),
        "ratios": lambda: run.launch(watched, (PROGRAMS,), a, b, c, N, **TUNING),
        "mapped": lambda: mapped_run.launch(watched, (PROGRAMS,), a, b, c, N, **TUNING),
        "recipe": lambda: recipe[PROGRAMS,](a, b, c, N, counter, **TUNING),
    }
    for warm_up in ways.values():
        warm_up()
    # Nothing waits between launches, so the events time the GPU and not the launching.
    timings: dict[str, list[Any]] = {name: [] for name in ways}
    # Shuffled, since the card's clock depends on what it ran just before. The recipe goes last.
    order = ["plain", "ratios", "mapped"] * ROUNDS
    random.Random(1).shuffle(order)
    for name in order + ["recipe"] * 20:
        before, after = torch.cuda.Event(True), torch.cuda.Event(True)
        before.record()
        ways[name]()
        after.record()
        timings[name].append((before, after))
    torch.cuda.synchronize()
    assert run.wait().done == mapped_run.wait().done == PROGRAMS * (ROUNDS + 1), "counts are exact"

    ms = {name: [x.elapsed_time(y) for x, y in pairs] for name, pairs in timings.items()}

    def ratios(name: str) -> list[float]:
        """Of the means of each fifth of the launches."""
        size = ROUNDS // 5
        parts = (slice(start, start + size) for start in range(0, 5 * size, size))
        return quantiles(mean(ms[name][part]) / mean(ms["plain"][part]) for part in parts)

    plain = mean(ms["plain"])
    costs = {name: ratios(name) for name in ("ratios", "mapped")}
    facts = {"name": "Triton matmul", "ms": plain, "ticks": PROGRAMS}
    print(json.dumps({**facts, **costs, "recipe": mean(ms["recipe"]) / plain}))


if __name__ == "__main__":
    main()
