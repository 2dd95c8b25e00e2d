"""Real jobs whose logs are the traces in bench/eta/traces. The argument names one.

Their pauses are undeclared, and their phases unnamed, as in a program that only wraps its loop.
"""

import functools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import cupy
import torch
from torch import nn

import warpwatch
from warpwatch.cupy import HEADER

Job = Callable[[str], None]


def perceptron() -> tuple[nn.Module, torch.Tensor]:
    return nn.Sequential(nn.Linear(784, 1024), nn.GELU(), nn.Linear(1024, 10)), torch.randn(
        256, 784
    )


def convolutions() -> tuple[nn.Module, torch.Tensor]:
    layers = [nn.Conv2d(32, 32, 3, padding=1) for _ in range(6)]
    return nn.Sequential(*layers), torch.randn(16, 32, 32, 32)


def transformer() -> tuple[nn.Module, torch.Tensor]:
    layer = nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    return nn.TransformerEncoder(layer, 2), torch.randn(8, 64, 128)


def signal_filter() -> tuple[nn.Module, torch.Tensor]:
    return nn.Sequential(nn.Conv1d(16, 64, 5), nn.Tanh(), nn.Conv1d(64, 8, 5)), torch.randn(
        32, 16, 200
    )


class Shards(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(self, batch: torch.Tensor, length: int, shard: int) -> None:
        self.batch, self.length, self.shard = batch, length, shard

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> torch.Tensor:
        if index % self.shard == 0:
            torch.randn(8_000_000).sort()  # as unpacking the next shard does
        return self.batch + torch.randn_like(self.batch)


def train(
    name: str,
    build: Callable[[], tuple[nn.Module, torch.Tensor]],
    epochs: int,
    steps: int,
    validation: int = 0,
    checkpoint_mib: int = 0,
    shard: int = 0,
    grows: bool = False,
) -> None:
    model, batch = build()
    model, on_gpu = model.cuda(), batch.cuda()
    optimizer = torch.optim.AdamW(model.parameters())

    def batches() -> Iterator[torch.Tensor]:
        for epoch in range(epochs):
            if shard:
                data = Shards(batch, steps, shard)
                yield from torch.utils.data.DataLoader(data, batch_size=None, num_workers=1)
            else:
                yield from (on_gpu for _ in range(steps))
            with torch.no_grad():
                for _ in range(validation * (1 + epoch * grows)):
                    model(on_gpu).sum().item()
            if checkpoint_mib and epoch % 2:
                with tempfile.TemporaryFile() as file:
                    torch.save(torch.randn(checkpoint_mib << 18), file)

    for one in warpwatch.track(batches(), name, epochs * steps):
        loss = model(one.cuda()).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()


def jacobi(name: str, sweeps: int = 16_000, checks_every: int = 0) -> None:
    field = torch.rand(4096, 4096, device="cuda")
    for sweep in warpwatch.track(range(sweeps), name):
        field[1:-1, 1:-1] = (
            field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
        ) / 4
        if checks_every and sweep % checks_every == checks_every - 1:
            field.cpu()[::2].flatten().sort()


def refinement(name: str) -> None:
    """The mesh is refined twice, so its later steps are slower."""
    for step in warpwatch.track(range(9000), name):
        if step % 3000 == 0:
            field = torch.rand(3000 + step // 2, 4096, device="cuda")
        field = torch.fft.irfft(torch.fft.rfft(field) * 0.999)


def factorisation(name: str) -> None:
    """Each panel leaves a smaller matrix to update."""
    matrix = torch.rand(49152, 49152, device="cuda") / 49152
    for k in warpwatch.track(range(0, 49152, 256), name):
        rest = matrix[k + 256 :, k + 256 :]
        for _ in range(3):
            rest.addmm_(matrix[k + 256 :, k : k + 256], matrix[k : k + 256, k + 256 :], alpha=-1)


WAVES = cupy.RawKernel(
    HEADER
    + """extern "C" __global__ void waves(float* out, int rounds, int first_wave, int spread,
                                          warpwatch::Progress progress) {
      unsigned mix = blockIdx.x * 2654435761u;
      long long own = rounds * (100LL + (spread ? (mix >> 8) % spread : 0)) / 100;
      if (blockIdx.x < first_wave) own *= 3;
      float x = threadIdx.x;
      for (long long i = 0; i < own; ++i) x = __sinf(x) + 1;
      out[threadIdx.x] = x;
      progress.tick_block();
    }""",
    "waves",
)


def waves(
    name: str, count: float, rounds: int, is_first_slow: bool = False, spread: int = 0
) -> None:
    wave = 2 * cupy.cuda.Device().attributes["MultiProcessorCount"]
    out, blocks = cupy.empty(1024, cupy.float32), int(count * wave)
    WAVES.compile()
    arguments = (cupy.int32(value) for value in (rounds, wave * is_first_slow, spread))
    with warpwatch.Run(name, blocks) as run:
        run.launch(WAVES, blocks, 1024, out, *arguments)
        run.wait()


on = functools.partial
JOBS: dict[str, Job] = {
    "training-plain": on(train, build=perceptron, epochs=1, steps=5000),
    "training-short": on(train, build=convolutions, epochs=1, steps=600),
    "training-validates": on(train, build=perceptron, epochs=8, steps=400, validation=900),
    "training-validates-long": on(train, build=transformer, epochs=5, steps=400, validation=2000),
    "training-validates-often": on(train, build=convolutions, epochs=20, steps=100, validation=250),
    "training-validates-more": on(
        train, build=signal_filter, epochs=6, steps=450, validation=300, grows=True
    ),
    "training-checkpoints": on(train, build=convolutions, epochs=10, steps=300, checkpoint_mib=600),
    "training-does-both": on(
        train, build=transformer, epochs=8, steps=250, validation=500, checkpoint_mib=500
    ),
    "training-shards": on(train, build=perceptron, epochs=3, steps=900, shard=200),
    "training-shards-validates": on(
        train, build=signal_filter, epochs=5, steps=450, shard=150, validation=700
    ),
    "training-loader-restarts": on(train, build=transformer, epochs=12, steps=180, shard=1000),
    "training-few-epochs": on(train, build=signal_filter, epochs=3, steps=1200, validation=2500),
    "solver-jacobi": jacobi,
    "solver-jacobi-writes": on(jacobi, sweeps=12_000, checks_every=2000),
    "solver-refinement": refinement,
    "solver-factorisation": factorisation,
    "waves-few": on(waves, count=6, rounds=14_000_000),
    "waves-many": on(waves, count=40.3, rounds=2_000_000),
    "waves-slow-first": on(waves, count=10, rounds=8_000_000, is_first_slow=True),
    "waves-slow-first-many": on(waves, count=24.5, rounds=3_500_000, is_first_slow=True),
    "waves-uneven": on(waves, count=12, rounds=4_500_000, spread=120),
    "waves-slow-first-uneven": on(waves, count=9, rounds=7_000_000, is_first_slow=True, spread=30),
}

if len(sys.argv) < 2:
    print(*JOBS)
else:
    began = time.monotonic()
    JOBS[sys.argv[1]](sys.argv[1])
    print(f"{sys.argv[1]}: {time.monotonic() - began:.1f} s")
