"""Jobs that hang, and healthy ones that look as if they might. bench/verdicts scores them.

With WARPWATCH_DISABLE=1 they know nothing of us, and run under `exec`.
"""

import ctypes
import os
import queue
import signal
import subprocess
import tempfile
import time

import torch
import triton
import triton.language as tl
from scenario import run_named

import warpwatch
from warpwatch.triton import tick

PAST_THE_LIMIT = 128


def announce_hang():
    signal.alarm(170)
    print("HANG", flush=True)


def compute_for(seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        sum(range(100_000))
        time.sleep(0.01)  # many jobs share the machine


class Training:
    def __init__(self):
        self.model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.GELU()).cuda()
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01)
        self.batch = torch.randn(64, 256, device="cuda")

    def step(self, batch=None):
        loss = self.model(self.batch if batch is None else batch).square().mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        time.sleep(0.02)
        return loss.item()


def training_with(interruption, epochs=2):
    """Calls `interruption` between its epochs."""
    training = Training()
    with warpwatch.track(range(30 * epochs), "training") as run:
        for step in run:
            training.step()
            if step % 30 == 0 and step > 0:
                interruption(training, run)


class Samples(torch.utils.data.Dataset):
    def __init__(self, delay):
        self.delay = delay

    def __len__(self):
        return 60

    def __getitem__(self, index):
        self.delay(index)
        return torch.ones(256)


def load(delay):
    training = Training()
    loader = torch.utils.data.DataLoader(
        Samples(delay), num_workers=1, multiprocessing_context="fork"
    )
    for batch in warpwatch.track(loader, "training"):
        training.step(batch.cuda())


def loader_worker_blocks():
    def read_sample(index):
        if index == 40:
            announce_hang()
            time.sleep(170)  # stuck: loader worker

    load(read_sample)


def prefetcher_died():
    training_with(lambda *_: (announce_hang(), queue.Queue().get()))


def checkpoint_never_returns():
    def save(training, _):
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(path := f"{folder}/checkpoint")
            announce_hang()
            torch.save(training.model.state_dict(), path)

    training_with(save)


def holds_the_interpreter_lock():
    def call_extension(*_):
        announce_hang()
        ctypes.PyDLL(None).sleep(170)  # stuck: interpreter lock

    training_with(call_extension)


def host_spins():
    def poll_for_ever(*_):
        announce_hang()
        while not os.path.exists("/no/such/flag"):
            pass

    training_with(poll_for_ever)


@triton.jit(do_not_specialize=["forgetful"])
def relay(flags, forgetful, progress, PAIRS: tl.constexpr):
    me = tl.program_id(0)
    if me >= PAIRS:
        while tl.atomic_xchg(flags + me - PAIRS, 0) == 0:  # stuck: relay
            pass
    elif me != forgetful:
        tl.atomic_xchg(flags + me, 1)
    tick(progress)


def triton_flag_never_set():
    flags = torch.zeros(32, dtype=torch.int32, device="cuda")
    with warpwatch.Run("relay", 64 * 200) as run:
        for step in range(101):
            run.launch(relay, (64,), flags, 5 if step == 100 else -1, PAIRS=32)
            if step == 100:
                announce_hang()
            torch.cuda.synchronize()
            time.sleep(0.01)


@triton.jit
def accrue(word, sums, progress):
    indices = tl.program_id(0) * 128 + tl.arange(0, 128)
    before = tl.load(sums + indices)
    while tl.load(word, volatile=True) == 0:  # stuck: accrue
        pass
    tl.store(sums + indices, before + indices)
    tick(progress)


def goes_on_when_told():
    word = torch.ones(1, dtype=torch.int32).pin_memory()
    sums = torch.zeros(8 * 128, dtype=torch.int32, device="cuda")
    with warpwatch.Run("accrue", 200 * 8) as run:
        for step in range(200):
            word[0] = step != 100
            run.launch(accrue, (8,), word, sums)
            if step == 100:
                signal.alarm(400)
                input()
                word[0] = 1
            torch.cuda.synchronize()
    assert sums.tolist() == [200 * index for index in range(8 * 128)]
    print("RIGHT")


def library_kernel_hangs():
    training = Training()
    for step in warpwatch.track(range(100), "training"):
        if step == 30:
            announce_hang()
        torch.cuda._sleep(300 * 10**9 if step == 30 else 1000)
        training.step()


def validates():
    def validate(training, _):
        with torch.no_grad():
            until = time.monotonic() + 12
            while time.monotonic() < until:
                training.model(training.batch).argmax().item()
                time.sleep(0.02)

    training_with(validate, epochs=4)


def checkpoints():
    def save(training, _):
        with tempfile.TemporaryFile() as file:
            torch.save(training.model.state_dict(), file)
            time.sleep(20)  # a slow file server

    training_with(save, epochs=3)


def compiles_in_mid_run():
    def compile_model(training, _):
        training.model = torch.compile(training.model)

    training_with(compile_model)


def long_cpu_phase():
    training_with(lambda *_: compute_for(90))


def declared_cpu_phase():
    def preprocess(_, run):
        with run.pause("preprocessing"):
            compute_for(PAST_THE_LIMIT)

    training_with(preprocess)


def is_suspended():
    def suspend(*_):
        subprocess.Popen(["sh", "-c", f"sleep {PAST_THE_LIMIT}; kill -CONT {os.getpid()}"])
        os.kill(os.getpid(), signal.SIGSTOP)

    training_with(suspend)


def slow_shards():
    load(lambda index: time.sleep(8 if index % 15 == 14 else 0))


def long_call_with_the_lock():
    training_with(lambda *_: ctypes.PyDLL(None).sleep(30))


def captures_a_graph():
    def replay(training, _):
        graph = torch.cuda.CUDAGraph()
        with torch.no_grad(), torch.cuda.graph(graph):
            training.model(training.batch)
        for _ in range(200):
            graph.replay()
            time.sleep(0.04)

    training_with(replay)


run_named(globals())
