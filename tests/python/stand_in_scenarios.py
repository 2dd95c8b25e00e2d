"""The training callbacks and GPU scalars, with small stand-ins for PyTorch and its trainers."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from scenario import logs, run_named

from warpwatch import Run

RANKS, STEPS = 3, 60
this_rank = threading.local()


class Store:
    def __init__(self):
        self.values, self.lock = {}, threading.Lock()

    def add(self, key, amount):
        with self.lock:
            self.values[key] = self.values.get(key, 0) + amount
            return self.values[key]

    def compare_set(self, key, expected, desired):
        with self.lock:
            if self.values.get(key, "") == expected:
                self.values[key] = desired
            return self.values.get(key, expected).encode()


def install_frameworks():
    store = Store()
    sys.modules["torch.distributed"] = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_world_size=lambda: RANKS,
        get_rank=lambda: this_rank.number,
        distributed_c10d=SimpleNamespace(_get_default_store=lambda: store),
    )
    sys.modules["pytorch_lightning"] = SimpleNamespace(Callback=object)
    sys.modules["transformers"] = SimpleNamespace(TrainerCallback=object)


class Lightning:
    automatic_optimization, accumulate_grad_batches = True, 4
    world_size, estimated_stepping_batches = RANKS, STEPS
    global_step, should_stop, callback_metrics = 0, False, {}

    def __init__(self):
        from warpwatch.lightning import WarpwatchCallback

        self.callback = WarpwatchCallback()
        self.callback.on_train_start(self, self)

    def step(self):
        self.global_step += 1
        self.callback.on_train_batch_end(
            self, self, {"loss": 8 / self.accumulate_grad_batches}, None, 0
        )
        return self.should_stop

    def end(self):
        self.callback.on_train_end(self, self)


class Transformers:
    world_size, max_steps = RANKS, STEPS
    global_step, should_training_stop = 0, False

    def __init__(self):
        from warpwatch.transformers import WarpwatchCallback

        self.callback = WarpwatchCallback()
        self.callback.on_train_begin(self, self, self)

    def step(self):
        self.global_step += 1
        self.callback.on_step_end(self, self, self)
        self.callback.on_log(self, self, self, {"loss": 8})
        return self.should_training_stop

    def end(self):
        self.callback.on_train_end(self, self, self)


def train(framework, ranks, seed):
    """Prints the step at which each rank stopped. The ranks drift apart, as hosts do."""
    first_step = threading.Barrier(ranks)
    cancelled = (seed % ranks, 2 + seed)

    def be_rank(number):
        this_rank.number = number
        chance, trainer = random.Random(seed + number), framework()
        first_step.wait()
        while trainer.global_step < STEPS:
            time.sleep(chance.random() / 1000)
            if (number, trainer.global_step) == cancelled:
                trainer.callback.run.cancel()
            if trainer.global_step == 20 and ranks == RANKS:
                assert cancel_seen.wait(20)  # or a fast rank could be past the end by then
            stops = trainer.step()
            if trainer.callback.run.cancelled:
                cancel_seen.set()
            if stops:
                break
        trainer.end()
        return trainer.global_step

    cancel_seen = threading.Event()
    with ThreadPoolExecutor(ranks) as threads:
        print(list(threads.map(be_rank, range(ranks))))


def on_all_ranks(framework):
    install_frameworks()
    for seed in range(8):
        train(framework, RANKS, seed)


def on_one_rank(framework):
    install_frameworks()
    train(framework, 1, 0)


def lightning_on_all():
    on_all_ranks(Lightning)


def transformers_on_all():
    on_all_ranks(Transformers)


def lightning_on_one():
    on_one_rank(Lightning)


def transformers_on_one():
    on_one_rank(Transformers)


class Tensor:
    is_cuda, ndim, _base = True, 0, None

    def __init__(self, number):
        self.number, self.data = number, self

    def clone(self):
        return Tensor(self.number)


def stack(tensors):
    numbers = [one.number for one in tensors]
    on_host = SimpleNamespace(tolist=lambda: numbers)
    return SimpleNamespace(is_floating_point=lambda: True, to=lambda *_, **__: on_host)


def tensor_changed_in_place_before_a_pause():
    import scripted_driver  # noqa: F401

    cuda = SimpleNamespace(is_current_stream_capturing=lambda: False, is_initialized=lambda: False)
    sys.modules["torch"] = SimpleNamespace(cuda=cuda, stack=stack)
    loss = Tensor(0.0)
    with Run("training") as run:
        for loss.number in (3.0, 1024.0, 2.0):
            run.value("loss", loss)
        loss.number = -1.0
        with run.pause("checkpoint"):
            assert logs(run, '"value":2.0')


run_named(globals())
