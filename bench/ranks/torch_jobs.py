"""Jobs of several ranks on real NCCL. They share one card, so each passes for a machine of its own.

A job that hangs marks the line that must be named with "stuck:" and its name. A healthy one prints
its result. PAUSE is the length of a healthy pause, in seconds.
"""

from __future__ import annotations

import hashlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

WIDTH, STEPS, FAULTY_STEP = 256, 24, 12
GPU = torch.device("cuda:0")
PAUSE = float(os.environ.get("PAUSE", 0))


def pass_for_a_machine(rank: int) -> None:
    os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    signal.alarm(400)


def join(is_eager: bool = True, **address: Any) -> int:
    rank = int(address["rank"] if address else os.environ["RANK"])
    pass_for_a_machine(rank)
    torch.cuda.set_device(GPU)
    dist.init_process_group("nccl", device_id=GPU if is_eager else None, **address)
    torch.manual_seed(rank)
    return rank


def hang_begins() -> None:
    Path(os.environ["HANG_FILE"]).touch()


def wait_for_ever() -> None:
    hang_begins()
    threading.Event().wait()  # stuck: wait_for_ever


def network() -> nn.Sequential:
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1)).to(GPU)


def batch() -> torch.Tensor:
    return torch.randn(64, WIDTH, device=GPU)


def train(model: nn.Module, each: Callable[[int], object] = int, steps: int = STEPS) -> float:
    """`each` runs before a step, and skips it by returning False."""
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    shown = 0.0
    for step in tqdm(range(steps), disable=dist.get_rank() != 0):
        if each(step) is False:
            continue
        loss = model(batch()).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        shown = loss.item()
    return shown


def finish(result: float) -> None:
    dist.barrier()  # stuck: finish
    print(f"RESULT {dist.get_rank()} {result!r}\n", end="", flush=True)
    dist.destroy_process_group()


def ddp_with(faulty: int, fault: Callable[[], object], **address: Any) -> None:
    own = join(**address)
    model = DistributedDataParallel(network())
    finish(train(model, lambda step: fault() if (own, step) == (faulty, FAULTY_STEP) else None))


def loader() -> None:
    ddp_with(1, wait_for_ever)


def uneven() -> None:
    rank = join()
    result = train(DistributedDataParallel(network()), steps=FAULTY_STEP if rank == 1 else STEPS)
    hang_begins()
    finish(result)


def rank0_only() -> None:
    def log_the_loss() -> None:
        hang_begins()
        dist.all_reduce(torch.ones(1, device=GPU))  # stuck: rank0_only

    ddp_with(0, log_the_loss)


def skips_a_step() -> None:
    """As after a loss that is NaN on one rank."""
    rank, model = join(), DistributedDataParallel(network())
    result = train(model, lambda step: (rank, step) != (2, FAULTY_STEP))
    hang_begins()
    finish(result)


def validation_batches() -> None:
    rank = join()
    model = DistributedDataParallel(network())
    train(model, steps=FAULTY_STEP)
    gathered = torch.empty(64 * dist.get_world_size(), 1, device=GPU)
    with torch.no_grad():
        for number in range(8 if rank == 2 else 7):
            if number == 7:
                hang_begins()
            scores = model.module(batch())
            dist.all_gather_into_tensor(gathered, scores)  # stuck: validation_batches
    finish(train(model))


class Experts(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.experts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.head = nn.Linear(WIDTH, 1)
        self.unused: int | None = None

    def forward(self, tokens: torch.Tensor) -> Any:
        used = [expert for number, expert in enumerate(self.experts) if number != self.unused]
        return self.head(sum(expert(tokens) for expert in used))


def sharded_experts() -> Experts:
    model = Experts()
    model.to(GPU)
    for part in [*model.experts, model]:
        fully_shard(part)
    return model


def unused_expert() -> None:
    rank, model = join(), sharded_experts()

    def route(step: int) -> None:
        if (rank, step) == (1, FAULTY_STEP):
            hang_begins()
            model.unused = 1

    finish(train(model, route))


class Samples(Dataset[torch.Tensor]):
    def __init__(self, bad: int) -> None:
        self._bad = bad

    def __len__(self) -> int:
        return STEPS

    def __getitem__(self, index: int) -> torch.Tensor:
        if index == self._bad:
            wait_for_ever()
        return torch.zeros(WIDTH)


def worker_blocks() -> None:
    batches = iter(DataLoader(Samples(FAULTY_STEP if join() == 2 else -1), num_workers=1))
    finish(train(DistributedDataParallel(network()), lambda _: next(batches)))


def sends_first() -> None:
    peer = 1 - join()
    values = torch.ones(1 << 24, device=GPU)
    for exchange in [dist.send, dist.recv] if peer else [dist.recv, dist.send]:
        exchange(values, peer)
    torch.cuda.synchronize()
    hang_begins()
    dist.send(values, peer)  # stuck: sends_first
    dist.recv(values, peer)
    finish(values[0].item())


def groups_in_both_orders() -> None:
    rank = join()
    groups, values = [dist.new_group(), dist.new_group()], batch()
    for step in range(STEPS):
        is_odd = (rank, step) == (2, FAULTY_STEP)
        if is_odd:
            hang_begins()
        for group in groups[::-1] if is_odd else groups:
            dist.all_reduce(values, dist.ReduceOp.AVG, group)  # stuck: groups_in_both_orders
        result = values.sum().item()
    finish(result)


def behind_a_subgroup() -> None:
    """Rank 0 waits for rank 1, which waits for rank 2, in groups of two."""
    rank = join()
    groups = {ranks: dist.new_group(list(ranks)) for ranks in [(1, 2), (0, 1)]}
    for step in range(STEPS):
        if (rank, step) == (2, FAULTY_STEP):
            wait_for_ever()
        values = batch()
        for ranks, group in groups.items():
            if rank in ranks:
                dist.all_reduce(values, group=group)
        result = values.sum().item()
    finish(result)


def never_connects() -> None:
    if join(is_eager=False) == 2:
        wait_for_ever()
    finish(train(DistributedDataParallel(network())))


def kernel_hangs() -> None:
    def launch_an_endless_one() -> None:
        hang_begins()
        torch.cuda._sleep(600_000_000_000)

    ddp_with(1, launch_an_endless_one)


def replays(stuck_rank: int) -> None:
    rank, values, graph = join(), batch(), torch.cuda.CUDAGraph()
    dist.all_reduce(values)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        dist.all_reduce(values.mul_(0.3))
    for step in range(STEPS):
        if (rank, step) == (stuck_rank, FAULTY_STEP):
            wait_for_ever()
        graph.replay()
        result = values.sum().item()
    del graph
    finish(result)


def in_a_graph() -> None:
    replays(1)


def crash() -> None:
    def read_a_shard() -> None:
        hang_begins()
        raise OSError("shard 42 is missing")  # stuck: crash

    ddp_with(1, read_a_shard)


def signals_itself(number: int) -> None:
    def send() -> None:
        hang_begins()
        os.kill(os.getpid(), number)

    ddp_with(2, send)


def killed() -> None:
    signals_itself(signal.SIGKILL)


def suspended() -> None:
    signals_itself(signal.SIGSTOP)


def spawned_rank(rank: int) -> None:
    address = f"file://{Path.cwd()}/store"
    ddp_with(1, wait_for_ever, init_method=address, world_size=3, rank=rank)


def spawned() -> None:
    torch.multiprocessing.spawn(spawned_rank, nprocs=3)


def in_lightning() -> None:
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.network = network()

        def training_step(self, samples: torch.Tensor, step: int) -> Any:
            if (self.global_rank, step) == (1, FAULTY_STEP):
                wait_for_ever()
            return self.network(samples).square().mean()

        def configure_optimizers(self) -> torch.optim.Optimizer:
            return torch.optim.SGD(self.parameters(), 0.01)

    pass_for_a_machine(int(os.environ.get("LOCAL_RANK", 0)))
    strategy = lightning.pytorch.strategies.DDPStrategy(parallel_devices=[GPU] * 3)
    trainer = lightning.Trainer(strategy=strategy, logger=False, use_distributed_sampler=False)
    trainer.fit(Module(), DataLoader(Samples(-1)))


def ddp() -> None:
    ddp_with(-1, int)


def fsdp() -> None:
    join()
    finish(train(sharded_experts()))


def graphs() -> None:
    replays(-1)


def pipeline() -> None:
    from torch.distributed.pipelining import PipelineStage, Schedule1F1B

    rank, stages = join(), dist.get_world_size()
    layer = nn.Linear(WIDTH, WIDTH).to(GPU)
    schedule = Schedule1F1B(PipelineStage(layer, rank, stages, GPU), 4, nn.MSELoss())
    optimizer = torch.optim.SGD(layer.parameters(), 0.01)
    for _ in range(STEPS // 2):
        inputs = [batch()] if rank == 0 else []
        schedule.step(*inputs, target=batch() if rank == stages - 1 else None)
        optimizer.step()
        optimizer.zero_grad()
    finish(layer.weight.sum().item())


def late() -> None:
    def score() -> None:
        until = time.time() + PAUSE
        while time.time() < until:
            sum(range(10_000))  # stuck: late

    ddp_with(0, score)


def slow_checkpoint() -> None:
    rank, block = join(), bytes(1 << 20)

    def save(step: int) -> None:
        if step != FAULTY_STEP:
            return
        until = time.time() + PAUSE
        with open(f"checkpoint-{rank}", "wb", buffering=0) as file:
            while rank == 0 and time.time() < until:
                file.write(hashlib.sha256(block).digest() * 4096)  # stuck: slow_checkpoint
                time.sleep(0.25)  # stuck: slow_checkpoint
        dist.barrier()

    finish(train(DistributedDataParallel(network()), save))


def straggler() -> None:
    rank = join()

    def load(_: int) -> None:
        time.sleep(0.1 if PAUSE else 0)
        if rank == 2 and PAUSE:
            time.sleep(0.2)  # stuck: straggler

    finish(train(DistributedDataParallel(network()), load, 100))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
