"""Jobs that use what they share with the SDK in awkward ways. With BARE set they open no run.

Each has a twin in tests/native/awkward_scenarios.cpp.
"""

import contextlib
import ctypes
import os
import resource
import signal
import sys
import time
import warnings

from scenario import run_named

import warpwatch

libc = ctypes.PyDLL(None)  # its calls hold the interpreter's lock


class Watched:
    def __init__(self):
        self.run = None if os.environ.get("BARE") else warpwatch.Run("job", 1000)

    def work(self, ms):
        for _ in range(0, ms, 2):
            time.sleep(0.002)
            if self.run:
                self.run.tick()


def save_to_new_files(job):
    files = [os.open(str(i), os.O_WRONLY | os.O_CREAT) for i in range(8)]
    job.work(1200)
    for file in files:
        os.write(file, b"saved")
        os.close(file)


def holds_off_sigterm():
    job = Watched()
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    os.kill(os.getpid(), signal.SIGTERM)
    job.work(300)
    print("saved")
    signal.sigwait({signal.SIGTERM})


def is_terminated_in_a_long_call():
    _outer, job = Watched(), Watched()
    job.work(200)
    os.system("(sleep 0.2; kill $PPID) >/dev/null 2>&1 &")
    libc.sleep(20)
    print("still here", flush=True)


def handles_sigterm():
    job = Watched()
    job.work(100)
    print(signal.signal(signal.SIGTERM, lambda *_: print("saved")))
    for _ in range(2):
        job = Watched()
        job.work(100)
        os.kill(os.getpid(), signal.SIGTERM)
    del job
    time.sleep(0.3)
    os.kill(os.getpid(), signal.SIGTERM)


def chains_its_handler():
    handler_type = ctypes.CFUNCTYPE(None, ctypes.c_int)

    @handler_type
    def handler(number):
        if earlier:
            handler_type(earlier)(number)
        print("saved")

    libc.signal.restype = ctypes.c_void_p
    job = Watched()
    job.work(100)
    earlier = libc.signal(signal.SIGTERM, handler)
    job.work(1500)
    os.kill(os.getpid(), signal.SIGTERM)
    job.work(100)


def terminates_a_worker():
    warnings.simplefilter("ignore", DeprecationWarning)
    job = Watched()
    job.work(100)
    if (worker := os.fork()) == 0:
        time.sleep(20)
    job.work(100)
    os.kill(worker, signal.SIGTERM)
    print(os.wait()[1])
    with contextlib.suppress(ChildProcessError):
        print(os.wait())
    job.work(100)


def starts_a_child():
    job = Watched()
    job.work(100)
    os.system("grep -E '^Sig(Blk|Ign)|^Umask' /proc/self/status; ls /proc/self/fd")


def has_lost_its_reader():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    job = Watched()
    job.work(400)
    print("saved")


def closes_its_descriptors():
    job = Watched()
    job.work(300)
    os.closerange(0, 1024)
    save_to_new_files(job)


def starts_with_no_streams():
    job = Watched()
    for _ in range(100):
        libc.write(1, b"into the void\n", 14)
        job.work(2)
    save_to_new_files(job)


def moves_and_limits_its_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    job = Watched()
    os.mkdir("inner")
    os.chdir("inner")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    save_to_new_files(job)


def aborts():
    job = Watched()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    job.work(100)
    os.abort()


def exits_in_mid_run():
    job = Watched()
    job.work(100)
    sys.exit(2)


run_named(globals())
