"""The Python SDK with no GPU. Most scenarios have a twin in tests/native/host_scenarios.cpp."""

import contextlib
import ctypes
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

from scenario import eventually, log_of, logs, logs_count, run_named

from warpwatch import Run, track
from warpwatch._bar.status import Status
from warpwatch._bar.time_left import TimeLeft
from warpwatch._bar.views import LinesView
from warpwatch._log import run_log, writer
from warpwatch._log.lines import line, sample_line
from warpwatch._log.queue import LogQueue
from warpwatch._log.sample_throttle import SampleThrottle
from warpwatch._process.environment import stall_limit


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


def reads_limits():
    for text in sys.stdin:
        print(stall_limit(text) or 0)


def checkpoints():
    with Run("save", 40) as run:
        for _ in range(20):
            time.sleep(0.05)
            run.tick()
        run.phase("checkpoint")
        time.sleep(4.5)


def declares_a_pause():
    with Run("save", 2, stall_after="2s") as run:
        run.tick()
        with run.pause("checkpoint"):
            time.sleep(3.5)
        run.tick()


def prints_a_standstill():
    """On a made-up clock: it ticks for 1,000 s, and then stands still for 4 hours."""
    view, time_left = LinesView(), TimeLeft()
    for t in range(1000 + 4 * 3600):
        now = Status("job", "", 100_000, min(t, 1000), t, still_seconds=max(0, t - 1000))
        view.draw(now, now.text(time_left.estimate(now)))


def holds_the_lock():
    with Run("locked", 100) as run:
        for _ in range(20):
            time.sleep(0.05)
            run.tick()
        ctypes.PyDLL(None).getchar()
        run.tick()


def throttles_its_input():
    throttle = SampleThrottle(float(input()))
    for t, done in map(str.split, sys.stdin):
        print(int(throttle.is_due(float(t), int(done))), end="")


def time_left_of_its_input():
    total, time_left = int(input()), TimeLeft()
    for t, done in map(str.split, sys.stdin):
        print(time_left.estimate(Status("job", "", total, int(done), float(t))) or 0)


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


def many_reports():
    with Run("reports") as run:
        for i in range(25_000):
            run.report("step", i)
            run.report(f"loss at {i}", 1 / (i + 1))
            run.phase(f"phase {i}")
            run.note(f"note {i}")
        run.report("accuracy", 0.1 + 0.2)
        run.report("seed", 2**64 - 1)
        run.report("debt", -(2**53) - 1)


def a_day_of_reports():
    queue, throttle = LogQueue(line("start")), SampleThrottle(0.02)
    size, loss = len(queue.begin_file(0)), line("result", t=86_399.999, name="loss", value=1 / 3)
    for step in range(1, 86_400 * 50):
        t = step / 50
        queue.report("loss", loss)
        if throttle.is_due(t, step):
            queue.append("sample", sample_line(t, step))
        size += len(queue.take(t))
    print(size)


def three_hundred_items():
    for _ in track(range(300), "items", id="fixed"):
        time.sleep(0.001)


def obeys_its_input():
    run = Run("obedient")
    for verb, name, amount in map(str.split, sys.stdin):
        method, *arguments = {
            "tick": (run.tick, int(amount)),
            "report": (run.report, name, int(amount)),
            "phase": (run.phase, name),
            "total": (run.set_total, int(amount)),
            "fail": (run.fail, name),
            "end": (run.close,),
        }[verb]
        method(*arguments)
        print(end=".", flush=True)


def many_short_runs():
    for _ in range(1500):
        with Run("short", 1) as run:
            run.tick()
    time.sleep(0.2)
    for listing in ("/proc/self/task", "/proc/self/fd"):
        print(len(os.listdir(listing)), flush=True)
    sys.stdin.read()


def short_loops(count):
    for _ in range(count):
        for _ in track(range(3), "short"):
            pass


def burst_of_short_runs():
    short_loops(int(os.environ["RUNS"]))
    with open("/proc/self/status") as status:
        print(status.read().partition("VmHWM:")[2].split()[0], flush=True)
    sys.stdin.read()


def short_runs_from_many_threads():
    def work():
        for i in range(100):
            with Run("short", 3) as run:
                run.tick(3)
                if i % 10 == 0:
                    time.sleep(0.015 + i / 900)  # from before its log begins to its first poll
                if i % 7 == 0:
                    assert run.wait().done == 3 and '"end"' in log_of(run)

    with ThreadPoolExecutor(4) as pool:
        for thread in [pool.submit(work) for _ in range(4)]:
            thread.result()


def waits_out_a_busy_machine():
    """The SDK gives its threads only a moment, which they may not get beside other tests."""
    run_log.RETRY_END = writer.STOP_WAIT = 30


def dies_after_a_run():
    waits_out_a_busy_machine()
    last = os.environ["LAST_RUN"]
    if last != "first":
        Run("earlier", 1).close()
    run = track(range(1), "last")
    for _ in run:
        if last == "polled":
            assert logs(run, '"done":0}')
        if last == "failed":
            run.fail("no")
    if last == "awaited":
        run.wait()
    os._exit(0)


def short_runs_in_workers():
    waits_out_a_busy_machine()
    context = multiprocessing.get_context("fork")
    process = context.Process(target=short_loops, args=(200,))
    process.start()
    process.join()
    with context.Pool(2) as pool:
        pool.map(short_loops, [50] * 4)


def dies_with_queued_runs():
    """The writer thread is held, so that the last runs are surely still queued."""
    import resource  # not on Windows, which runs other scenarios of this file

    def has_backup():
        short_loops(1)
        return writer.thread.backup.is_ready

    assert eventually(has_backup)
    with contextlib.suppress(ChildProcessError):
        print("a child:", os.waitpid(-1, os.WNOHANG))
    if os.environ["DEATH"] == "SIGKILL":  # a worker that lives on must not hold the logs back
        warnings.simplefilter("ignore", DeprecationWarning)
        if os.fork() == 0:
            os.close(1), os.close(2), sys.stdin.read(), os._exit(0)
    is_held = threading.Event()
    writer.thread._end_next = lambda: is_held.set() or time.sleep(1000)
    assert eventually(lambda: short_loops(1) or is_held.wait(1))
    for i in range(40):
        with Run(f"queued {i}\t* é", 3) as run:
            run.tick(3)
            run.report("i", i)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.environ["DEATH"] == "0":
        os._exit(0)
    os.kill(os.getpid(), getattr(signal, os.environ["DEATH"]))


def sticks_in_a_fast_loop():
    for i in track(range(100), "fast"):
        if i == 50:
            sys.stdin.read()


def forks_after_short_runs():
    from warpwatch._parts import watcher  # only for Linux

    waits_out_a_busy_machine()
    watcher.STOP_SECONDS = 30
    short_loops(10)
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)


def forks_in_a_short_run():
    short_loops(1)
    run = Run("short", 3)
    if (child := os.fork()) == 0:
        del run
        time.sleep(0.1)
        os._exit(0)
    os.waitpid(child, 0)
    run.tick(3)
    run.close()


def reversed_name():
    with Run("é\u200f\u202ex", 1) as run:
        run.tick()


run_named(globals())
