"""Tells which of the SDK's runs open inside a loop. Their counts are read from their own logs."""

from __future__ import annotations

from .forwarder import Forwarder
from .patching import after

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

# A program may open thousands of short runs a second, and only a loop's first round needs this.
_MOST_NAMES = 64


def follow(run: type, forwarder: Forwarder) -> None:
    told: set[str] = set()

    def tell(_: None, __: object, /, name: Any, *___: Any, **____: Any) -> None:
        if isinstance(name, str) and name not in told and len(told) < _MOST_NAMES:
            told.add(name)
            forwarder.tell_loops_around_run(name)

    after(run, "__init__", tell)
