"""Times a short training step with and without a value in each. Prints a JSON line."""

from __future__ import annotations

import json
import time
from statistics import median, quantiles

import torch
from torch import nn

import warpwatch

STEPS = 50
model = nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(128, 784, device="cuda")


def seconds(run: warpwatch.Run | None) -> float:
    began = time.perf_counter()
    for _ in range(STEPS):
        loss = model(batch).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if run:
            run.value("loss", loss)
    torch.cuda.synchronize()
    return time.perf_counter() - began


with warpwatch.Run("values", bar=False) as run:
    seconds(run)
    pairs = [(seconds(None), seconds(run)) for _ in range(121)]
ms = median(plain for plain, _ in pairs) * 1000 / STEPS
ratios = quantiles(given / plain for plain, given in pairs)
print(json.dumps({"what": "a training step", "ms": ms, "ratios": ratios}))
