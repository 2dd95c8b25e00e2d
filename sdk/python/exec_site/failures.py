"""Tells `warpwatch exec` of the exception that ends this process. It decides what that explains."""

from __future__ import annotations

import atexit
import os
import sys

_RANK_VARIABLES = ("LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
_MOST_CHARACTERS = 20_000


def start(folder: str) -> None:
    path = os.path.join(folder, "failures")
    atexit.register(_save_failure, path)
    if os.path.exists(path):  # the command has gone on after a failure
        _append(path, f'{{"startedBy":{os.getppid()}}}')


def _save_failure(path: str) -> None:
    """Python keeps the exception that ended the program, so no hook need be replaced."""
    error = getattr(sys, "last_value", None)
    if error is None or isinstance(error, KeyboardInterrupt) or hasattr(sys, "ps1"):
        return
    if error.__traceback__ and error.__traceback__.tb_frame.f_back:
        return  # pytest and debuggers keep the exceptions that they have caught there too
    try:
        import json
        import traceback

        lines = traceback.format_exception(type(error), error, error.__traceback__)
        failure = {
            "pid": os.getpid(),
            "parent": os.getppid(),
            "traceback": "".join(lines)[-_MOST_CHARACTERS:],
            "isRank": _is_rank(),
            "variables": {name: one for name, one in os.environ.items() if _gives_a_rank(name)},
            "testsAnImport": isinstance(error, ImportError) and sys.argv[:1] == ["-c"],
            "isSilenced": _is_stderr_discarded(),
            "blamesChild": type(error).__name__ == "CalledProcessError" and error.returncode == 1,
        }
        _append(path, json.dumps(failure))
    except Exception:
        return


def _gives_a_rank(name: str) -> bool:
    return name.endswith(("RANK", "WORLD_SIZE", "PMI_SIZE", "SLURM_PROCID", "STEP_NUM_TASKS"))


def _is_rank() -> bool:
    """True if its parent gave it a rank, as a launcher does. A rank's children only inherit one."""
    given = [f"{name}={os.environ[name]}" for name in _RANK_VARIABLES if name in os.environ]
    try:
        with open(f"/proc/{os.getppid()}/environ", "rb") as file:
            return not set(map(os.fsencode, given)) <= set(file.read().split(b"\0"))
    except OSError:
        return bool(given)


def _is_stderr_discarded() -> bool:
    try:
        return os.path.samestat(os.fstat(2), os.stat(os.devnull))
    except OSError:
        return False


def _append(path: str, line: str) -> None:
    """In one write, since ranks fail together."""
    with open(path, "ab", buffering=0) as file:
        file.write(f"{line}\n".encode())
