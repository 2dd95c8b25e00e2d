"""The variables that give this process's rank, as they are now. /proc has only those that it began
with, and Lightning and `multiprocessing.spawn` set theirs later, or none."""

from __future__ import annotations

import os
import sys

_NAMES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "NODE_RANK", "MASTER_ADDR", "MASTER_PORT")


def torch_rank() -> dict[str, str]:
    """As torchrun would give it. Empty until the program has set up torch.distributed."""
    try:
        group = sys.modules["torch.distributed.distributed_c10d"]._world._default_pg
        return {"RANK": str(group.rank()), "WORLD_SIZE": str(group.size())}
    except (KeyError, AttributeError, RuntimeError):
        return {}


class RankVariables:
    def __init__(self) -> None:
        # Read once, so that the group's last reference is never this thread's.
        self._of_torch: dict[str, str] = {}

    def text(self) -> str:
        """As "RANK=1 WORLD_SIZE=4"."""
        self._of_torch = self._of_torch or torch_rank()
        given = {name: os.environ.get(name, "") for name in _NAMES}
        return " ".join([f"{name}={one}" for name, one in (given | self._of_torch).items() if one])
