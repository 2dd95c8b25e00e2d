"""Times a short training step with and without a value in each. Prints a JSON line."""

from __future__ import annotations

import json
import time
from statistics import median, quantiles

import torch
from torch import nn

import warpwatch

# The host's speed drifts by far more than is measured here, so the two take short turns.
STEPS_A_TURN, TURNS, ROUNDS = 5, 60, 15
model = nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(128, 784, device="cuda")


def seconds(run: warpwatch.Run | None) -> float:
    began = time.perf_counter()
    for _ in range(STEPS_A_TURN):
        loss = model(batch).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if run:
            run.value("loss", loss)
    torch.cuda.synchronize()
    return time.perf_counter() - began


def one_round(run: warpwatch.Run) -> tuple[float, float]:
    took = {False: 0.0, True: 0.0}
    for gives in (False, True, True, False) * (TURNS // 2):
        took[gives] += seconds(run if gives else None)
    return took[False], took[True]


with warpwatch.Run("values", bar=False) as run:
    one_round(run)  # to warm up
    pairs = [one_round(run) for _ in range(ROUNDS)]
ms = median(plain for plain, _ in pairs) * 1000 / (STEPS_A_TURN * TURNS)
ratios = quantiles(given / plain for plain, given in pairs)
print(json.dumps({"what": "a training step", "ms": ms, "ratios": ratios}))
