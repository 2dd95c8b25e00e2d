"""Jobs that hang on the host, with no GPU. A comment that begins "stuck" marks where."""

import ctypes
import multiprocessing
import os
import re
import select
import signal
import sys
import threading
import time

import places_file
from scenario import run_named


def steps(items):
    if os.environ.get("WITH_SDK"):
        import warpwatch

        return warpwatch.track(items, "training", stall_after=2)
    return items


def read_sample(index):
    if index == 5:
        time.sleep(60)  # stuck: worker
    return index


def load(start_method):
    def samples():
        # A worker that SIGINT kills may keep the queue's lock, and the pool then never ends.
        deaf = (signal.SIGINT, signal.SIG_IGN)
        with multiprocessing.get_context(start_method).Pool(3, signal.signal, deaf) as pool:
            yield from pool.imap(read_sample, range(10))  # stuck: main

    for _ in steps(samples()):
        time.sleep(0.05)


def forked_worker():
    load("fork")


def spawned_worker():
    load("spawn")


def holds_the_lock():
    libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(64)
    for step in steps(range(10)):
        time.sleep(0.1)
        if step >= 5:
            places_file.until(lambda places: places_file.thread_in("holds_the_lock", places))
            libc.pthread_mutex_lock(mutex)  # stuck: lock


def thread_holds_the_lock():
    def match():
        places_file.until(lambda places: places_file.thread_in("match", places))
        re.match(r"(a+)+b", "a" * 60)  # stuck: backtracking

    for step in steps(range(10)):
        time.sleep(0.1)
        if step == 5:
            (thread := threading.Thread(target=match, name="cleaner")).start()
            thread.join()


def one_rank_differs():
    for step in steps(range(10)):
        time.sleep(0.05)
        if step == 5 and os.environ["RANK"] == "2":
            time.sleep(60)  # stuck: odd rank
        if step == 5:
            threading.Event().wait(60)  # stuck: other ranks


def invite_a_debugger():
    """With a thread that has the name of the driver's."""
    thread = threading.Thread(target=threading.Event().wait, daemon=True)
    thread.start()
    with open(f"/proc/self/task/{thread.native_id}/comm", "w") as name:
        name.write("cuda-EvtHandlr")


def waits_in_a_library():
    invite_a_debugger()
    for step in steps(range(10)):
        time.sleep(0.05)
        while step == 5:
            ctypes.CDLL(None).sleep(60)


def waits_for_input():
    invite_a_debugger()
    total = 0
    for step in steps(range(10)):
        time.sleep(0.05)
        total += int(sys.stdin.readline()) if step == 5 else step  # stuck: input
    print(total)


def stands_in_for_a_kernel():
    """Prints the address of its one register, and at the end the signals that it got."""
    register, signals = ctypes.c_long(7), []
    for number in (signal.SIGWINCH, signal.SIGINT, signal.SIGCONT, signal.SIGUSR1):
        signal.signal(number, lambda number, _: signals.append(signal.Signals(number).name))
    if os.environ.get("BLOCKS_SIGWINCH"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
    if os.environ.get("AWAITS_SIGWINCH"):
        threading.Thread(target=signal.sigwait, args=([signal.SIGWINCH],), daemon=True).start()
    invite_a_debugger()
    print(ctypes.addressof(register), flush=True)
    while not select.select([sys.stdin], [], [], 0.005)[0]:
        register.value += int(os.environ.get("STEP", 0))
    print("signals:", *signals)


def will_not_stop():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not (child := os.fork()):
        os.setsid()
        time.sleep(60)
    print(child, flush=True)
    for step in steps(range(10)):
        time.sleep(60 if step == 5 else 0.05)


def fails():
    for step in steps(range(10)):
        print("step", step)
        1 / (3 - step)  # stuck: division


if __name__ == "__main__":
    run_named(globals())
elif os.environ.get("WITH_SDK"):
    import warpwatch  # noqa: F401 (a spawned worker imports what its program does)
