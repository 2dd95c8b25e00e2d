"""Jobs of several ranks with no PyTorch. See torch_jobs.py."""

import os
import signal
import sys
import threading
from pathlib import Path

STEPS, FAULTY_STEP = 24, 12


def wait_for_ever() -> None:
    Path(os.environ["HANG_FILE"]).touch()
    threading.Event().wait()  # stuck: wait_for_ever


def in_jax() -> None:
    rank, count = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    os.environ.update(NCCL_HOSTID=f"host{rank}", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    import jax

    address = f"127.0.0.1:{os.environ['MASTER_PORT']}"
    jax.distributed.initialize(address, count, rank, local_device_ids=[0])
    average = jax.pmap(lambda values: jax.lax.pmean(values, "ranks"), "ranks")
    values = jax.numpy.ones((1, 1000))
    for step in range(STEPS):
        if (rank, step) == (1, FAULTY_STEP):
            wait_for_ever()
        values = average(values).block_until_ready()


def in_mpi() -> None:
    from mpi4py import MPI

    for step in range(STEPS):
        if (MPI.COMM_WORLD.rank, step) == (2, FAULTY_STEP):
            wait_for_ever()
        MPI.COMM_WORLD.allreduce(step)


signal.alarm(400)
globals()[sys.argv[1]]()
