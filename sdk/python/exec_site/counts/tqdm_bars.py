"""Follows tqdm's bars."""

from __future__ import annotations

import sys
from _operator import attrgetter, methodcaller
from _thread import get_ident
from _weakref import ref
from itertools import chain, filterfalse, starmap, tee
from time import monotonic

from .forwarder import Count, Forwarder, finite_total
from .patching import after, before, harmless

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PEEK_AFTER_SECONDS = 1.0


class _Bar(Count):
    def __init__(self, bar: Any) -> None:
        super().__init__(bar.n)
        self.bar = ref(bar)  # tqdm closes a bar when the program lets go of it
        self.loop: Callable[[], Any] = lambda: None
        self._facts: dict[str, object] = {}

    def read(self, bar: Any, new_total: float | None = None) -> None:
        self._facts = {
            "total": finite_total(new_total or bar.total),
            "name": str(bar.desc or "")[:200],
            "postfix": str(bar.postfix or "")[:1000],
            "unit": None if bar.unit == "it" else str(bar.unit)[:40],
        }

    def facts(self) -> dict[str, object]:
        return self._facts

    def is_abandoned(self) -> bool:
        return self.bar() is None

    def peek(self) -> float:
        if monotonic() - self.moved_at < PEEK_AFTER_SECONDS:
            return self.n
        # Read in one call of C, so that this thread is never the last to hold the bar.
        told = list(map(getattr, starmap(self.bar, [()]), ["n"], [0]))
        return float(max([self.n, *told, *_counts_in(self.loop)]))


def _counts_in(loop: Callable[[], Any]) -> list[float]:
    """Between two redraws, an iterated bar has its count only in a variable of its generator.

    Before 3.13, reading the variables copies them, which would keep the program's item alive.
    """
    frames = filter(None, map(getattr, starmap(loop, [()]), ["gi_frame"], [None]))
    read, tidied = tee(map(attrgetter("f_locals"), filterfalse(attrgetter("f_trace"), frames)))
    tidy = methodcaller("get" if sys.version_info >= (3, 13) else "pop", "obj", None)
    return list(chain(map(methodcaller("get", "n", 0), read), map(id, map(tidy, tidied))))[:1]


def follow(tqdm: type, forwarder: Forwarder) -> None:
    import atexit

    known: dict[int, _Bar] = {}  # by id, since tqdm compares bars by their place on the screen

    def begin(_: object, bar: Any, /, *__: Any, **___: Any) -> None:
        known.pop(id(bar), None)
        if not bar.disable:
            count = known[id(bar)] = _Bar(bar)
            count.read(bar)
            forwarder.open(count)

    def redraw(bar: Any, /, *_: Any, **__: Any) -> None:
        # tqdm's monitor redraws a bar that has long stood still, whose figures are no news.
        is_old = getattr(bar.monitor, "ident", None) == get_ident()
        if (count := known.get(id(bar))) and not is_old:
            count.read(bar)
            forwarder.move(count, bar.n)

    def reset(bar: Any, /, total: float | None = None) -> None:
        if count := known.get(id(bar)):
            redraw(bar)
            forwarder.rewind(count, 0)
            count.read(bar, total)
            forwarder.open(count)

    def iterate(loop: Any, bar: Any) -> None:
        if count := known.get(id(bar)):
            count.loop = ref(loop)

    def close(bar: Any) -> None:
        redraw(bar)
        if count := known.pop(id(bar), None):
            forwarder.close(count)

    def close_all() -> None:
        """tqdm closes a forgotten bar so late in the exit that no file can be opened."""
        for bar in [count.bar() for count in known.values()][::-1]:
            close(bar)

    after(tqdm, "__init__", begin)
    after(tqdm, "__iter__", iterate)
    before(tqdm, "refresh", redraw)
    before(tqdm, "reset", reset)
    before(tqdm, "close", close)
    atexit.register(harmless(close_all))
