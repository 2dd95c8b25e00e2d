"""Appends a process's open counts to a file. The wrapper makes one figure of them."""

from __future__ import annotations

import os
from time import monotonic

from .call_site import site_of

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable

SEND_SECONDS = 0.1
MOST_BYTES = 1 << 20
MOST_OPEN, MOST_SENT = 1024, 8


class Count:
    """A bar, or a framework's training."""

    kind = "bar"

    def __init__(self, n: float) -> None:
        self.n = self.initial = n
        self.id = self.site = ""
        self.loops: list[str] = []
        self.depth = 0  # a count is inside those with a smaller one
        self.moved_at = monotonic()
        self.sent_n = n

    def facts(self) -> dict[str, object]:
        """Its `total`, `name`, and whatever else it has."""
        return {}

    def peek(self) -> float:
        """For the sampler's thread: its count, which may be ahead of what it has told."""
        return self.n

    def is_abandoned(self) -> bool:
        return False

    def is_moved_by_its_loop(self) -> bool:
        """The sampler takes the thread that notes a move for the one that drives the job."""
        return True

    def is_complete(self) -> bool:
        return False


class Forwarder:
    def __init__(
        self, path: str, note_move: Callable[[], None], is_own: Callable[[str], bool]
    ) -> None:
        self._path, self._is_own = path, is_own
        self.note_move = note_move
        self.values: dict[str, str] = {}  # as text, since JSON has no NaN
        self._open: dict[Count, None] = {}
        self._begun = 0
        self._sent_at = 0.0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._open.clear)

    def open(self, count: Count) -> None:
        for other in self.counts():
            if other.is_abandoned():
                self.close(other)
        site, loops = site_of(self._is_own)
        self._begun += 1
        count.id, count.site = f"{os.getpid()}.{self._begun}", count.site or site
        count.loops = loops or count.loops
        # One that starts again stays where it was made, but cannot be around all the others.
        if not any(other.depth < count.depth for other in list(self._open)):
            count.depth = self._begun
        if len(self._open) < MOST_OPEN:
            self._open[count] = None
            self.send()

    def rewind(self, count: Count, n: float) -> None:
        """Ends its round. `open` begins the next."""
        if count.n == count.initial:  # it has not begun, so the next is its first
            count.site = ""
        self.close(count)
        count.n = count.initial = count.sent_n = n

    def move(self, count: Count, n: float) -> None:
        if n < count.n / 2:
            self.rewind(count, n)
            self.open(count)
        now, is_first = monotonic(), count.n == count.initial != n
        if n != count.n:
            count.n, count.moved_at = n, now
            if count.is_moved_by_its_loop():
                self.note_move()
        # The first step ends the start-up, so its time matters.
        if is_first or now - self._sent_at > SEND_SECONDS:
            self.send()

    def close(self, count: Count) -> None:
        if count in self._open:
            self.send(count)
            self._open.pop(count, None)
            self.send()

    def counts(self) -> list[Count]:
        """Outermost first."""
        return sorted(self._open, key=lambda count: count.depth)

    def fields(self) -> str:
        """For the sampler's thread: the counts that had not been sent when the job stood still."""
        try:
            ahead = [(one, one.peek()) for one in self.counts()[:MOST_SENT]]
            pairs = [f'"{one.id}":{float(n)}' for one, n in ahead if one.sent_n < n < 2**53]
        except Exception:
            pairs = []
        return f'"counts":{{{",".join(pairs)}}}'

    def tell_loops_around_run(self, name: str) -> None:
        if loops := site_of(self._is_own)[1]:
            self._append({"run": name[:200], "loops": loops})

    def send(self, closing: Count | None = None) -> None:
        self._sent_at = monotonic()
        # A display may keep thousands of finished tasks.
        counts = [
            one
            for one in self.counts()
            if one is closing or one.n != one.sent_n or not one.is_complete()
        ]
        values, self.values = self.values, {}
        bars = [_message_of(one) for one in counts[:MOST_SENT]]
        self._append({"pid": os.getpid(), "parent": os.getppid(), "bars": bars, "values": values})

    def _append(self, message: dict[str, object]) -> None:
        import json

        line = json.dumps(message)
        with open(self._path, "a", encoding="ascii") as file:
            if file.tell() > MOST_BYTES:
                file.truncate(0)
            file.write(line + "\n")


def _message_of(count: Count) -> dict[str, object]:
    count.sent_n = count.n
    return {
        **{"id": count.id, "kind": count.kind, "site": count.site, "loops": count.loops},
        **{"n": float(count.n), "initial": float(count.initial), "at": count.moved_at},
        **count.facts(),
    }


def finite_total(total: float | None) -> float | None:
    return float(total) if total and 0 < total < 2**53 else None
