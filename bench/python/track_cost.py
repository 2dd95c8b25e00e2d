"""Times loops of short PyTorch launches with and without `track`. Prints JSON lines."""

import json
import time
from collections.abc import Callable, Iterable
from statistics import median, quantiles

import torch

import warpwatch

x = torch.zeros(1024, device="cuda")
runs: list[warpwatch.Tracked[int]] = []


def tracked(items: Iterable[int]) -> Iterable[int]:
    runs.append(warpwatch.track(items, bar=False))
    return runs[-1]


def seconds(wrap: Callable[[Iterable[int]], Iterable[int]], launches: int) -> float:
    """From before the run is made until the GPU has finished."""
    began = time.perf_counter()
    for _ in wrap(range(launches)):
        x.add_(1)
    torch.cuda.synchronize()
    took = time.perf_counter() - began
    assert not runs or runs.pop().wait().done == launches, "the count is exact"
    return took


for launches, rounds in ((10_000, 31), (100_000, 5)):
    pairs = [(seconds(iter, launches), seconds(tracked, launches)) for _ in range(rounds)]
    ratios = quantiles(watched / plain for plain, watched in pairs)
    ms = median(plain for plain, _ in pairs) * 1000
    print(json.dumps({"ticks": launches, "ms": ms, "ratios": ratios}))
