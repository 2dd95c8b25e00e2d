"""A bar for a loop of ordinary GPU launches."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, Generic, TypeVar

from . import _leaving, _nesting
from ._harmless import never_raising, warn_once
from ._run import Run

_Item = TypeVar("_Item")

# An event costs the loop some microseconds, so they are kept this much of the GPU's time apart.
EVENT_SECONDS = 0.03
NEVER = 2**64


class Tracked(Run, Generic[_Item]):
    """A run that is also the loop's iterable. See `track`."""

    # Each wake takes the interpreter's lock from a loop that may be short of nothing else.
    _POLL_SECONDS = _CANCEL_CHECK_SECONDS = 0.25

    def __init__(self, items: Iterable[_Item], stream: Any, *run: Any, **options: Any) -> None:
        super().__init__(*run, **options)
        self._items = items
        self._stream = stream
        self._in_with = self._iterated = False
        self._told = 0
        self._next_event = [1]  # in a list, so that the poll thread need not keep us alive

    def __enter__(self) -> Tracked[_Item]:
        self._in_with = True
        return self

    def __iter__(self) -> Iterator[_Item]:
        if self._process_id != os.getpid():
            return iter(self._items)
        if self._iterated:
            if self._poller.cancel_was_requested and not self._poller.cancel_was_read:
                _nesting.stop_program()
            return iter(self._items)
        self._iterated = True
        return self._counting()

    def _counting(self) -> Iterator[_Item]:
        next_event, began, finished = self._next_event, time.monotonic(), 0
        self._poller.after_poll = lambda: next_event.__setitem__(0, 0)
        _nesting.enter(self._poller, True)
        try:
            _nesting.refuse_to_repeat(_leaving.caller(1))
            for item in self._items:
                yield item
                finished += 1
                if finished >= next_event[0] and not self._tell(finished, began):
                    _nesting.note_cancelled_loop(self._poller, _leaving.caller(1))
                    finished = self._told
                    break
        except GeneratorExit:
            self._dropped(finished, _leaving.caller(1))
            raise
        except BaseException as error:
            self._end(finished, error)
            raise
        self._end(finished, None)

    def _dropped(self, finished: int, frame: FrameType | None) -> None:
        if self._process_id != os.getpid():
            return
        with never_raising():
            by_exception = _leaving.note_dropped_loop(self._poller, frame, not self._in_with)
            # `zip` and `islice` never come back after the last item that they need.
            is_last = self._poller.initial + finished + 1 == self._poller.total
            finished += is_last and not by_exception
        self._end(finished, None)

    def _tell(self, finished: int, began: float) -> bool:
        """Returns whether the loop goes on."""
        if self._process_id != os.getpid():
            self._next_event[0] = NEVER
            return True
        finished -= self._poller.item_was_cut_short
        with never_raising():
            if self.launched(self._stream, finished - self._told):
                self._told = finished
            # Until the GPU has been seen to finish things quickly, every item gets its event.
            devices = self._poller.devices.values()
            seen = sum(one.finished_launch_counts() for one in devices) if devices else finished
            per_event = seen * EVENT_SECONDS / (time.monotonic() - began + 1e-9)
            self._next_event[0] = finished + max(1, min(8 * seen, int(per_event)))
        if self._poller.cancelled:
            warn_once(self.id, f"run {self.id} was cancelled; its loop ends after {finished:,}.")
        return not self._poller.cancelled

    def _end(self, finished: int, error: BaseException | None) -> None:
        if self._process_id != os.getpid():
            return
        with never_raising():
            if finished > self._told:
                self.launched(self._stream, finished - self._told)
            if self._in_with:
                return
            self._poller.note_exception(error)
            self._stop_taking_launches()
            if self._poller.reporter.bar and not self._poller.awaited:
                self._poller.wait_unless_busy()  # so that the program's next print is below it


def track(
    items: Iterable[_Item],
    name: str = "loop",
    total: int | None = None,
    *,
    stream: Any = None,
    **options: Any,
) -> Tracked[_Item]:
    """Yields `items`, and counts each once the GPU has finished what the loop queued for it.

    It never waits for the GPU. `stream` defaults to PyTorch's or CuPy's current one; with no GPU
    in use, it counts the loop itself. Cancel ends the loop early, and the loops around it.
    `options` are those of `Run`.
    """
    if total is None:
        try:
            total = len(items) + options.get("initial", 0)  # type: ignore[arg-type]
        except Exception:
            total = None
    return Tracked(items, stream, name, total, **options)
