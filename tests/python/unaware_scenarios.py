"""Programs for `warpwatch exec`, on a real GPU. They know nothing of us."""

import sys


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


def cupy_sums():
    import cupy

    values = cupy.arange(1 << 20, dtype=cupy.int64)
    print(int((values * values % 7).sum()))
    sys.exit(5)


globals()[sys.argv[1]]()
