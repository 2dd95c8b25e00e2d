"""The bar's estimate of the time left, from the count's recent rate."""

from __future__ import annotations

from collections import deque

from .status import Status

WINDOW_SECONDS = 30
# One of a run's first steps is its start-up if it is this unlike those after it.
YOUNG_CHANGES, SLOWER, FASTER, SHORTEST_SLOW_SECONDS = 12, 2.5, 10, 0.3


class TimeLeft:
    """Gives None before three counts, and once the count is still for much longer than usual.

    The wait for the first change is left out, and so is that change, which may be a resumed count.
    """

    def __init__(self) -> None:
        self._changes: deque[tuple[float, float]] = deque()
        self._seen = 0

    def _drop_start_up(self) -> None:
        """Steps that compile are slow, and those that skip to a checkpoint are fast."""
        changes, (last_t, last_done) = self._changes, self._changes[-1]
        for at in range(len(changes) - 2, 1, -1):
            (before_t, before_done), (t, done) = changes[at - 1], changes[at]
            seconds, usual = t - before_t, (done - before_done) * (last_t - t) / (last_done - done)
            is_fast = seconds * FASTER < usual and at < len(changes) - 2
            if is_fast or seconds > max(SHORTEST_SLOW_SECONDS, SLOWER * usual):
                for _ in range(at - 1):
                    changes.popleft()
                return

    def estimate(self, now: Status) -> float | None:
        changes = self._changes
        if now.done is not None and (not changes or now.done > changes[-1][1]):
            changes.append((now.t, now.done))
            self._seen += 1
            if self._seen <= YOUNG_CHANGES:
                self._drop_start_up()
        while len(changes) > 3 and now.t - changes[1][0] > WINDOW_SECONDS:
            changes.popleft()
        if now.ended or now.total is None or len(changes) < 3:
            return None
        (first_t, first_done), (last_t, last_done) = changes[1], changes[-1]
        span, still = last_t - first_t, now.t - last_t
        if span < 0.5 or still > 3 + 3 * span / (len(changes) - 2):
            return None
        left = (now.total - last_done) * span / (last_done - first_done) - still
        return left if 0 < left < 1e8 else None
