"""Keeps the SDK's own failures and threads out of the program's way."""

from __future__ import annotations

import _thread
import contextlib
import queue
import sys
from collections.abc import Callable, Iterator
from typing import Any

_warned: set[str] = set()


def warn_once(kind: str, message: str) -> None:
    """One warning for each kind of trouble. Not `warnings.warn`, which a program can make throw."""
    if kind in _warned:
        return
    _warned.add(kind)
    with contextlib.suppress(Exception):
        sys.stderr.write(f"warpwatch: {message}\n")


def warn_internal(error: Exception) -> None:
    warn_once("internal", f"progress may be missing: {error!r}")


@contextlib.contextmanager
def never_raising() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn_internal(error)


def start_background_thread(body: Callable[[], None]) -> None:
    """It never holds up the exit, even if it hangs in the driver or on NFS.

    Not `threading.Thread`, whose start makes the caller wait until the new thread runs.
    """
    _thread.start_new_thread(never_raising()(body), ())


def as_count(value: Any, what: str) -> int | None:
    """Takes 1e6 and NumPy's integers too."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if int(value) == value and 0 <= int(value) < 2**64:
            return int(value)
    warn_once(what, f"{what} must be a whole number from 0 to 2**64 - 1; ignoring {value!r:.40}.")
    return None


class Doorbell:
    """Wakes a thread. Unlike an Event it takes no lock, so a finalizer may ring it."""

    def __init__(self) -> None:
        self._rings: queue.SimpleQueue[None] = queue.SimpleQueue()

    def ring(self) -> None:
        if self._rings.empty():
            self._rings.put(None)

    def wait(self, seconds: float | None = None) -> None:
        try:
            self._rings.get(timeout=seconds)
        except queue.Empty:
            return
