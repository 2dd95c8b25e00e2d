"""Whose code a file is: the user's, a counter's (ours or tqdm's), or another library's."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from .frames import Stack

_PYTHONS_OWN = os.path.dirname(getattr(os, "__file__", None) or "<frozen>/") + "/"
# Installed packages, and the code that compilers and model hubs keep in their caches.
_LIBRARY_MARKS = (
    "/site-packages/",
    "/dist-packages/",
    "/torchinductor_",
    "/.triton/",
    "/transformers_modules/",
    f"/python{sys.version_info[0]}{sys.version_info[1]}.zip/",
)
_GENERATED_NAME_LENGTH = 55
_ENDINGS = ("close", "reset", "__exit__", "__del__")  # a last count comes from anywhere
_TYPED_IN = ("<stdin>", "<ipython-input-", "<python-input-")


class Sources:
    def __init__(self) -> None:
        self._ours: tuple[str, ...] = ()

    def add_package(self, folder: str) -> None:
        self._ours += (folder + "/", os.path.dirname(folder) + "/exec_site/")

    def ticking_line(self, stack: Stack) -> tuple[Stack, bool] | None:
        """From the stack of a move: the part up to the line that called the counter, and whether
        all else that the line calls belongs to the step.

        That holds for a loop's head, and for a line of the user's that ticks. It does not for a
        library's line that calls each callback in turn, of which another may save a checkpoint.
        """
        entry = ""
        for depth, (file, _, function) in enumerate(stack):
            if file.startswith(self._ours) or "/tqdm/" in file or "/rich/progress" in file:
                entry = function
            elif file.endswith("/threading.py"):
                return None  # tqdm's own thread has redrawn a bar
            else:
                iterates = any(word in entry for word in ("iter", "next", "counting"))
                return stack[depth:], iterates or (entry not in _ENDINGS and self.is_own(file))
        return None

    def is_own(self, file: str) -> bool:
        if file.startswith("<"):
            is_command = file == "<string>" and getattr(sys, "argv", [])[:1] == ["-c"]
            return is_command or file.startswith(_TYPED_IN)
        if file.startswith(self._ours) or file.startswith(_PYTHONS_OWN):
            return False
        # An environment's bin folder holds launchers, such as torchrun.
        if file.startswith(f"{sys.prefix}/bin/"):
            return False
        return not _is_generated(file) and not any(mark in file for mark in _LIBRARY_MARKS)


def _is_generated(file: str) -> bool:
    """PyTorch's compiler names its files by a hash, in whichever folder it is told to use."""
    name = file.rpartition("/")[2]
    return len(name) == _GENERATED_NAME_LENGTH and name.startswith("c") and name[:-3].isalnum()
