"""A rank on the scripted NCCL, found through dlsym as JAX finds it, and a launcher for several."""

import ctypes
import os
import subprocess
import sys
import time
from ctypes import byref, c_size_t, c_void_p

FLOAT32, SUM, IN_PROGRESS = 7, 0, 7


def launch(count):
    """As torchrun: it stops the other ranks when one fails, and raises an exception of its own."""
    command = [sys.executable, *sys.argv]
    job = {"WORLD_SIZE": str(count), "MASTER_ADDR": "node", "MASTER_PORT": "29500"}
    ranks = [
        subprocess.Popen(command, env={**os.environ, **job, "RANK": str(rank)})
        for rank in range(count)
    ]
    while any(rank.poll() is None for rank in ranks) and not any(rank.poll() for rank in ranks):
        time.sleep(0.1)
    failed = next((rank for rank in ranks if rank.poll()), None)
    for rank in ranks:
        rank.terminate()
        rank.wait()
    if failed:
        cause = f"Root Cause:\n  exitcode  : {failed.returncode} (pid: {failed.pid})"
        raise ChildFailedError(f"\n{'=' * 20}\n{cause}\n{'=' * 20}")


class ChildFailedError(Exception):
    pass


class UniqueId(ctypes.Structure):
    _fields_ = (("path", ctypes.c_char * 128),)


class Rank:
    def __init__(self):
        self.index = int(os.environ["RANK"])
        self.cuda, self.nccl = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libnccl.so.2")
        self.cuda.scriptedKernel.restype = c_void_p
        self.cuda.cuInit(0)
        self.cuda.cuDevicePrimaryCtxRetain(byref(c_void_p()), 0)
        self.world = c_void_p()

    def join(self, blocks=True):
        path = UniqueId(os.fsencode(os.environ["MEETING_FILE"]))
        config = (ctypes.c_int * 5)(0, 0, 0, 0, blocks)
        size = int(os.environ["WORLD_SIZE"])
        self._finish(
            self.nccl.ncclCommInitRankConfig(byref(self.world), size, path, self.index, config)
        )
        return self

    def split(self, color):
        made = c_void_p()
        self.nccl.ncclCommSplit(self.world, color, 0, byref(made), None)
        return made

    def all_reduce(self, count=1000, group=None, kind=FLOAT32):
        call = self.nccl.ncclAllReduce
        self._finish(call(None, None, c_size_t(count), kind, SUM, group or self.world, None))

    def all_gather(self, count, kind):
        self._finish(self.nccl.ncclAllGather(None, None, c_size_t(count), kind, self.world, None))

    def send(self, peer, count=1000):
        self.nccl.ncclSend(None, c_size_t(count), FLOAT32, peer, self.world, None)

    def receive(self, peer, count=1000):
        self.nccl.ncclRecv(None, c_size_t(count), FLOAT32, peer, self.world, None)

    def kernel(self, name, seconds):
        return c_void_p(self.cuda.scriptedKernel(name.encode(), ctypes.c_double(seconds)))

    def launch(self, kernel):
        self.cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)

    def capture(self, work):
        graph, ready = c_void_p(), c_void_p()
        self.cuda.cuStreamBeginCapture_v2(None, 0)
        work()
        self.cuda.cuStreamEndCapture(None, byref(graph))
        self.cuda.cuGraphInstantiateWithFlags(byref(ready), graph, c_size_t(0))
        return lambda: self.cuda.cuGraphLaunch(ready, None)

    def sync(self):
        self.cuda.cuCtxSynchronize()

    def _finish(self, status):
        state = ctypes.c_int(status)
        while state.value == IN_PROGRESS:
            self.nccl.ncclCommGetAsyncError(self.world, byref(state))
