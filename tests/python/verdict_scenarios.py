"""GPU jobs that hang, and healthy ones that look as if they might. bench/verdicts scores them.

With WITH_SDK=0 they know nothing of us, draw plain tqdm bars, and run under `exec`.
"""

import ctypes
import os
import queue
import signal
import subprocess
import tempfile
import threading
import time

import torch
import triton
import triton.language as tl
from scenario import run_named
from tqdm import tqdm as plain_tqdm
from verdict_kit import hang_begins, tqdm

# Set only now, so that it turns the SDK off and leaves exec's sampler on.
IS_UNAWARE = os.environ.get("WITH_SDK") == "0"
os.environ["WARPWATCH_DISABLE"] = str(int(IS_UNAWARE))

import warpwatch  # noqa: E402
from warpwatch.triton import tick  # noqa: E402

PAST_THE_LIMIT = 150
EPOCH_STEPS = 300


def announce_hang():
    signal.alarm(400)
    hang_begins()
    print("HANG", flush=True)


def track(items):
    return warpwatch.track(plain_tqdm(items) if IS_UNAWARE else items, "training")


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
        return loss.item()  # stuck: library_kernel_hangs


def training_with(interruption, epochs=2):
    """Calls `interruption` between its epochs."""
    training = Training()
    with track(range(EPOCH_STEPS * epochs)) as run:
        for step in run:
            training.step()
            if step % EPOCH_STEPS == 0 and step > 0:
                interruption(training, run)


class Samples(torch.utils.data.Dataset):
    def __init__(self, delay, length):
        self.delay, self.length = delay, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.delay(index)
        return torch.ones(256)


def load(delay, length=60):
    training = Training()
    loader = torch.utils.data.DataLoader(
        Samples(delay, length), num_workers=1, multiprocessing_context="fork"
    )
    for batch in track(loader):
        training.step(batch.cuda())


def loader_worker_blocks():
    def read_sample(index):
        if index == 40:
            announce_hang()
            threading.Event().wait()  # stuck: loader worker

    load(read_sample)


def loader_worker_retries():
    def crop_with_a_box(index):
        if index == EPOCH_STEPS:
            announce_hang()
        while torch.rand(256).sum() < 0 or index == EPOCH_STEPS:  # stuck: loader_worker_retries
            pass  # stuck: loader_worker_retries

    load(crop_with_a_box, 2 * EPOCH_STEPS)


def rejects_after_a_nan():
    bar, spread = tqdm(total=100_000), 1.0
    while bar.n < bar.total:  # stuck: rejects_after_a_nan
        draws = spread * torch.randn(100, device="cuda")  # stuck: rejects_after_a_nan
        bar.update(int((draws.abs() < 1).sum()))  # stuck: rejects_after_a_nan
        time.sleep(0.02)  # stuck: rejects_after_a_nan
        if bar.n > 30_000 and spread == 1:  # stuck: rejects_after_a_nan
            announce_hang()
            spread = float("nan")


def crashed_with_a_poller():
    def poll_sensors():
        while True:
            subprocess.run(["nvidia-smi"], capture_output=True)
            time.sleep(1)

    threading.Thread(target=poll_sensors, name="sensors").start()
    training = Training()
    for _ in range(100):
        training.step()
    announce_hang()
    raise ValueError("bad setting")  # stuck: crashed_with_a_poller


def prefetcher_died():
    training_with(lambda *_: (announce_hang(), queue.Queue().get()))  # stuck: torch_prefetcher_died


def checkpoint_never_returns():
    def save(training, _):
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(path := f"{folder}/checkpoint")
            announce_hang()
            torch.save(training.model.state_dict(), path)  # stuck: checkpoint_never_returns

    training_with(save)


def holds_the_interpreter_lock():
    def call_extension(*_):
        announce_hang()
        lock, mutex = ctypes.PyDLL(None).pthread_mutex_lock, ctypes.create_string_buffer(64)
        lock(mutex)
        lock(mutex)  # stuck: interpreter lock

    training_with(call_extension)


def host_spins():
    def poll_for_ever(*_):
        announce_hang()
        while not os.path.exists("/no/such/flag"):  # stuck: host_spins
            pass  # stuck: host_spins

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


@triton.jit(do_not_specialize=["keeper"])
def guarded_add(lock, total, keeper, progress):
    while tl.atomic_cas(lock, 0, 1) == 1:  # stuck: guarded_add
        pass
    tl.store(total, tl.load(total) + 1)
    if tl.program_id(0) != keeper:
        tl.atomic_xchg(lock, 0)
    tick(progress)


def triton_lock_never_released():
    lock, total = (torch.zeros(1, dtype=torch.int32, device="cuda") for _ in range(2))
    with warpwatch.Run("guarded add", 16 * 200) as run:
        for step in range(103):
            run.launch(guarded_add, (16,), lock, total, 5 if step == 100 else -1)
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
    for step in track(range(2 * EPOCH_STEPS)):
        if step == EPOCH_STEPS:
            announce_hang()
        torch.cuda._sleep(700 * 10**9 if step == EPOCH_STEPS else 1000)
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
    training_with(lambda *_: compute_for(PAST_THE_LIMIT))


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
