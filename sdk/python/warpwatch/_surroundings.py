"""What the environment says: switches, a scheduler's job, a rank, or `warpwatch exec`."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ._harmless import warn_once
from ._protocol import JOB_VARIABLES


def switched_on(variable: str, otherwise: bool) -> bool:
    word = os.environ.get(variable, "").strip().lower()
    if word in ("1", "true", "yes", "on"):
        return True
    if word in ("0", "false", "no", "off"):
        return False
    if word:
        warn_once("setting", f"{variable} is ignored. Set it to 1 or 0.")
    return otherwise


def job_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in JOB_VARIABLES if os.environ.get(name)}


def announce_to_exec() -> None:
    """Tells `warpwatch exec` that this process counts for itself, and needs no count of blocks."""
    if folder := os.environ.get("WARPWATCH_EXEC"):
        with contextlib.suppress(OSError):
            Path(folder, f"{os.getpid()}.sdk").touch()
