"""The Python SDK with no GPU. Most scenarios have a twin in tests/native/host_scenarios.cpp."""

import contextlib
import multiprocessing
import os
import random
import sys
import threading
import time
import warnings

from scenario import eventually, log_of, logs, logs_count, run_named

from warpwatch import Run, track
from warpwatch._throttle import SampleThrottle


def many_threads():
    with Run("threads", 800_000, unit="items") as run:
        threads = [
            threading.Thread(target=lambda: [run.tick() for _ in range(100_000)]) for _ in range(8)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def heartbeats():
    with Run("quiet", 1) as run:
        assert eventually(lambda: log_of(run).count('"done":0') >= 2)


def throttles_its_input():
    throttle = SampleThrottle(float(input()))
    for t, done in map(str.split, sys.stdin):
        print(int(throttle.is_due(float(t), int(done))), end="")


def past_2_to_the_53():
    with Run("huge", 18_014_398_509_481_987) as run:
        run.tick(9_007_199_254_740_993)


def whole_story():
    with Run('<b>"é"\\\x1b[2J\n', unit="rows", initial=500) as run:
        run.phase("load")
        run.tick(100)
        assert logs_count(run, 600)
        run.set_total(1000)
        run.phase("solve")
        run.note("halfway")
        run.report("loss", 0.25)
        run.report("undefined", float("nan"))
        run.report("verdict", "good")
        run.tick(400)


def exception():
    with contextlib.suppress(ValueError), Run("throwing", 10) as run:
        run.tick(3)
        raise ValueError("no")


def returns_early():
    with Run("early", 10) as run:
        run.tick(3)


def exits_inside():
    run = Run("exiting", 10)
    run.tick(3)
    globals()["kept"] = run
    sys.exit()


def several_runs():
    with Run("outer", 2) as outer:
        for name in ("first", "second"):
            with Run(name, 5) as inner:
                inner.tick(5)
            outer.tick()


def forks():
    warnings.simplefilter("ignore", DeprecationWarning)
    with Run("parent", 2) as run:
        run.tick()
        if (child := os.fork()) == 0:
            run.tick(1000)
            run.note("from the child")
            with Run("child", 1) as own:
                own.tick()
            sys.exit()
        assert os.waitpid(child, 0)[1] == 0
        run.tick()


def hundred_steps():
    with Run("steps\x1b[2J", 100, unit="steps", bar=True) as run:
        for _ in range(100):
            time.sleep(0.01)
            run.tick()


def sums_with_fixed_id():
    with Run("sum", 1000, id="fixed") as run:
        total = 0
        for i in range(1000):
            total += i
            run.tick()
        time.sleep(0.1)
        print(total, run.wait().done)


def endless():
    with Run("endless") as run:
        while not run.cancelled:
            run.tick()
            time.sleep(0.001)


def deaf_to_cancel():
    with Run("endless") as run:
        while True:
            run.tick()
            time.sleep(0.001)


def many_phases():
    with Run("phases") as run:
        for i in range(100_000):
            run.phase(str(i))
        assert logs(run, '"99999"')


def bad_arguments():
    random.seed(1)
    before = random.getstate()
    with Run(7, total=-1, id="../escape") as run:
        run.tick("many")
        run.tick(2.0)
        run.report("loss", object())
        assert run.progress() == 0
    assert random.getstate() == before


def disabled():
    with Run("off", 3) as run:
        run.tick()
        assert (run.progress(), run.cancelled, run.wait().outcome) == (0, False, "done")
    assert list(track(range(3))) == [0, 1, 2]


def tracked_loops():
    assert list(track("abc", "sized")) == ["a", "b", "c"]
    assert sum(track((n for n in range(5)), "unsized")) == 10
    for n in track(range(10), "left"):
        if n == 4:
            break
    with track(range(10), "broken off") as numbers:
        for n in numbers:
            if n == 4:
                break
    with contextlib.suppress(ZeroDivisionError), track(range(10), "raising") as numbers:
        for n in numbers:
            print(1 / (4 - n))


def worker():
    for _ in track(range(3), "worker"):
        pass


def in_a_worker():
    process = multiprocessing.get_context("fork").Process(target=worker)
    process.start()
    process.join()


run_named(globals())
