"""Programs for `warpwatch exec`, on a real GPU. They know nothing of us."""

import os
import sys
import tempfile
from pathlib import Path

LAUNCHES = 2345
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def torch_training():
    import torch

    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU()).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    batch = torch.randn(32, 64).cuda()
    for _ in range(100):
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
    print(loss.item())
    sys.exit(4)


def torch_matmul():
    import torch

    torch.manual_seed(1)
    matrix = torch.randn(32768, 32768, device="cuda")
    print((matrix @ matrix)[5, 7].item())


def torch_graph():
    import torch

    matrix = torch.eye(256, device="cuda")
    (matrix @ matrix).sum()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = (matrix @ matrix).cos().sum()
    for _ in range(5):
        matrix += 1
        graph.replay()
    print(total.item())


def torch_profiler():
    import torch

    values = torch.ones(8, device="cuda") + 1
    with torch.profiler.profile() as profile:
        (values + 1).sum().item()
    print(sum(event.device_type.name == "CUDA" for event in profile.events()))


def jax_profiler():
    import jax

    step = jax.jit(lambda x: jax.numpy.cos(x) * 2)
    values = step(jax.numpy.zeros(4096)).block_until_ready()
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            for _ in range(20):
                values = step(values)
            values.block_until_ready()
        trace = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    lines = [line for plane in trace.planes if "GPU" in plane.name for line in plane.lines]
    print(sum("fusion" in event.name for line in lines for event in line.events))


def torch_launches():
    import torch

    values = torch.empty(8, device="cuda")
    for _ in range(LAUNCHES):
        values.add_(1)
    torch.cuda.synchronize()


def triton_launches():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def clear(values):
        tl.store(values + tl.program_id(0), 0.0)

    values = torch.empty(8, device="cuda")
    for _ in range(LAUNCHES):
        clear[(8,)](values)
    torch.cuda.synchronize()


def cupy_launches():
    import cupy

    values = cupy.empty(8)
    for _ in range(LAUNCHES):
        values += 1
    cupy.cuda.Device().synchronize()


def jax_launches():
    import jax
    import numpy

    step = jax.jit(lambda x: x + 1)
    values = jax.device_put(numpy.zeros(8, numpy.float32))
    for _ in range(LAUNCHES):
        values = step(values)
    values.block_until_ready()


def cupy_sums():
    import cupy

    values = cupy.arange(1 << 20, dtype=cupy.int64)
    print(int((values * values % 7).sum()))
    sys.exit(5)


globals()[sys.argv[1]]()
