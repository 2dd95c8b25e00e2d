"""Two DDP ranks on one card, which train a transformer for one turn at each line on stdin."""

import os
import subprocess
import sys
import time

import torch
import torch.distributed as dist
from torch import nn

STEPS_A_TURN = 2

rank = int(os.environ.setdefault("RANK", "0"))
os.environ.update(WORLD_SIZE="2", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
os.environ.update(NCCL_HOSTID=f"host{rank}")
command, variables = [sys.executable, *sys.argv], {**os.environ, "RANK": "1"}
other = None if rank else subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, bufsize=0)

dist.init_process_group("nccl", f"file://{sys.argv[1]}", world_size=2, rank=rank)
layer = nn.TransformerEncoderLayer(512, 8, batch_first=True)
model = nn.parallel.DistributedDataParallel(nn.TransformerEncoder(layer, 4).cuda())
optimizer = torch.optim.AdamW(model.parameters())
tokens = torch.randn(16, 256, 512, device="cuda")

for _ in sys.stdin:
    if other and other.stdin:
        other.stdin.write(b"\n")
    began = time.perf_counter()
    for _step in range(STEPS_A_TURN):
        model(tokens).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    if other:
        print(time.perf_counter() - began, flush=True)

if other:
    other.communicate()
