"""Answers `warpwatch why`. A shell script does the looking, so that a debugger can stop us."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys

from ._harmless import start_background_thread
from ._look_script import LOOK_SCRIPT

_PR_SET_PTRACER = 0x59616D61


def look_if_asked(stem: str) -> None:
    if sys.platform != "linux" or not os.access(f"{stem}.ask", os.F_OK):
        return
    with contextlib.suppress(OSError):
        os.rename(f"{stem}.ask", f"{stem}.asked")
        words = ["sh", "-c", LOOK_SCRIPT, "warpwatch-look", stem, str(os.getpid())]
        # In a group of its own, so that Ctrl+C does not cut a debugger short.
        looker = os.posix_spawn("/bin/sh", words, os.environ, setpgroup=0, setsigmask=())
        # Ubuntu lets only an ancestor attach, unless told. MPI has told it of its own accord, and
        # needs that to stand.
        if not ("OMPI_COMM_WORLD_RANK" in os.environ or "PMI_RANK" in os.environ):
            ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(looker), 0, 0, 0)
        start_background_thread(lambda: _reap(looker))


def _reap(child: int) -> None:
    with contextlib.suppress(ChildProcessError):
        os.waitpid(child, 0)
