"""How Python loops end, and how a cancel goes through nested ones."""

import asyncio
import contextlib
import itertools
import logging
import multiprocessing
import os
import sys
import time
from pathlib import Path

from scenario import eventually, log_of, logs, run_named

from warpwatch import Run, track


def raises():
    for n in track(range(10)):
        print(1 / (4 - n))


def raises_and_recovers():
    with contextlib.suppress(ZeroDivisionError):
        for _, n in enumerate(track(range(10))):
            print(1 / (4 - n))


def is_interrupted():
    for n in track(range(10)):
        if n == 4:
            raise KeyboardInterrupt


def exits():
    for n in track(range(10)):
        if n == 4:
            sys.exit(2)


def returns():
    for n in track(range(10)):
        if n == 4:
            return


def is_zipped():
    for _ in zip(range(10), track(itertools.count(), total=10)):
        pass


def is_sliced():
    list(itertools.islice(track(range(10)), 4))


def drops_its_run_in_an_exception():
    def work():
        run = Run("work", 10)
        run.tick(4)
        raise ValueError

    try:
        work()
    except ValueError as error:
        print(repr(error))


def epoch(number):
    """The user cancels the second."""
    batches = track(range(300), "epoch")
    for batch in batches:
        if (number, batch) == (1, 20):
            Path(os.environ["WARPWATCH_DIR"], f"{batches.id}.cancel").touch()
        time.sleep(0.01 if number == 1 else 0)
    print(number)
    return batches


def tracked_epochs():
    for number in track(range(4), "training"):
        epoch(number)


def last_epoch():
    for number in track(range(2), "training"):
        epoch(number)


def plain_epochs():
    with Run("training"):
        for number in range(4):
            epoch(number)


def trials_that_look():
    for number in range(4):
        _ = epoch(number).cancelled


def is_async():
    async def replies():
        for index in range(5):
            await asyncio.sleep(0)
            yield index

    async def gather():
        return [one async for one in track(replies(), total=5)]

    print(asyncio.run(gather()))


class LateLength:
    size = 0

    def __len__(self):
        return self.size

    def __iter__(self):
        self.size = 5
        return iter(range(5))


class FailingLength(LateLength):
    def __len__(self):
        raise RuntimeError("not opened yet")


def has_a_late_length():
    print(list(track(LateLength())))


def has_a_failing_length():
    print(list(track(FailingLength())))


def is_asked_its_length():
    loop = track(range(5))
    print([one for one in loop if loop and len(loop) == 5])


def three_passes():
    loader = track(range(5))
    print(sum(1 for _ in range(3) for _ in loader))


def three_passes_in_a_with():
    with track(range(5)) as loader:
        print(sum(1 for _ in range(3) for _ in loader))


def fractions():
    with Run("tenths", 10.0) as run:
        run.tick(0.25)
        assert logs(run, '"done":0,"part":0.25}')
        run.tick(0.75)
        for _ in range(90):
            run.tick(0.1)
    with Run("nanoseconds", 3e-9) as run:
        for _ in range(3):
            run.tick(1e-9)
    with Run("eighths", 77 / 8) as run:
        run.tick(77 / 16)


def work(run):
    for _ in range(20):
        run.tick()


def work_until_cancelled(run):
    run.tick()
    assert eventually(lambda: run.cancelled)
    run.tick(0.5)
    run.tick(0.5)


def workers(method, target=work):
    context = multiprocessing.get_context(method)
    with Run(method, 40) as run:
        started = [context.Process(target=target, args=(run,)) for _ in range(2)]
        for worker in started:
            worker.start()
        if target is not work:
            assert logs(run, '"done":2}')
            run.cancel()
        for worker in started:
            worker.join()
    print(os.path.exists(run._poller.workers.folder()))


def forked_workers():
    workers("fork")


def spawned_workers():
    workers("spawn")


def cancelled_workers():
    workers("spawn", work_until_cancelled)


def pool_of_short_workers():
    with Run("pool", 400) as run, multiprocessing.Pool(2, maxtasksperchild=1) as pool:
        pool.map(work, [run] * 20, chunksize=1)


def nested():
    epochs = track(range(2), "epochs")
    for number in epochs:
        batches = track(range(4), "batches")
        for batch in batches:
            batches.value("loss", 4 - batch)
            time.sleep(0.05)
            if (number, batch) == (0, 2):
                assert logs(epochs, '"done":0,"part":0.5}'), log_of(epochs)
        for _ in track(iter(range(3)), "validation"):
            if number == 0:
                time.sleep(0.7)
    assert logs(epochs, '"type":"inner"')
    print(epochs.id)


def not_nested():
    data = iter(track(range(100), "data"))
    next(data)
    for _ in zip(track(range(2), "left"), track(range(2), "right")):
        pass
    with Run("no total"):
        list(track(range(2), "inside"))


def nested_with_logging():
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for number in track(range(2), "epochs"):
        for _ in track(range(10), "batches"):
            time.sleep(0.05)
        logging.info("logged %d", number)
        time.sleep(0.3)
        print("printed", end="", flush=True)
        time.sleep(0.3)
        print("", number)
    print("write" in vars(sys.stdout))


def drop_in():
    from warpwatch.tqdm import tqdm, trange

    for _ in trange(2, desc="epochs"):
        batches = tqdm(range(5), "batches", leave=False)
        for batch in batches:
            batches.set_postfix(loss=f"{batch / 2:.2f}", stage="warm")
    with tqdm(total=100, initial=40, desc="resumed: ", unit="B") as bar:
        for _ in range(6):
            bar.update(10)
    for index in tqdm(range(9), "hidden", disable=None):
        if index == 4:
            break
    list(tqdm(range(9), "off", disable=True))
    with contextlib.suppress(ZeroDivisionError), tqdm(total=3, desc="fails") as bar:
        bar.update(1 // 0)
    drop_in.never_closed = tqdm(desc="never closed")
    drop_in.never_closed.update(3)
    drop_in.never_closed.update(4)


if __name__ == "__main__":
    run_named(globals())
