"""Settings from environment variables: switches, the stall limit, and the job and rank."""

from __future__ import annotations

import os
from datetime import timedelta
from typing import TypeVar

from .._protocol import (
    HEARTBEAT_SECONDS,
    JOB_APPENDS_A_SECOND,
    JOB_SIZE_VARIABLES,
    JOB_VARIABLES,
    LONGEST_LIMIT_SECONDS,
    SHORTEST_LIMIT_SECONDS,
)
from .._why.places.rank import torch_rank
from .duration import seconds_in
from .guard import warn_once

_Default = TypeVar("_Default")


def variable(name: str) -> str:
    return os.environ.get(name, "")


def env_flag(name: str, otherwise: _Default) -> bool | _Default:
    word = variable(name).strip().lower()
    if word in ("1", "true", "yes", "on"):
        return True
    if word in ("0", "false", "no", "off"):
        return False
    if word:
        warn_once("setting", f"{name} is ignored. Set it to 1 or 0.")
    return otherwise


def stall_limit(given: float | str | timedelta | None) -> float | None:
    for limit in (variable("WARPWATCH_STALL_AFTER").strip() or None, given):
        if limit is None:
            continue
        if SHORTEST_LIMIT_SECONDS <= (seconds := seconds_in(limit) or 0) <= LONGEST_LIMIT_SECONDS:
            return seconds
        advice = "Give 1 s to 1,000 days, such as 90s, 10m or 1h30m."
        warn_once("limit", f"stall_after or WARPWATCH_STALL_AFTER is ignored. {advice}")
    return None


def job_variables() -> dict[str, str]:
    given = {name: value for name in JOB_VARIABLES if (value := variable(name))}
    # Lightning's own launcher and multiprocessing.spawn set no RANK. An outer launcher's will do.
    of_torch = torch_rank() if "MASTER_PORT" in given and "RANK" not in given else {}
    outer_sizes = [given.get(name) for name in JOB_SIZE_VARIABLES if name != "WORLD_SIZE"]
    return given if of_torch.get("WORLD_SIZE", "") in outer_sizes else given | of_torch


def job_gap_seconds() -> float:
    """The least time between two writes to a log. It grows with the number of the job's ranks."""
    ranks = 0
    for name in JOB_SIZE_VARIABLES:
        if (size := variable(name).strip()[:9]).isdecimal():
            ranks = max(ranks, int(size))
    return min(HEARTBEAT_SECONDS, ranks / JOB_APPENDS_A_SECOND)
