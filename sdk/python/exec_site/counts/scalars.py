"""A training's latest values. One on a GPU is copied twice a second, and no step waits for it."""

from __future__ import annotations

import sys
from time import monotonic

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

COPY_SECONDS = 0.5
MOST_NAMES = 64


class Scalars:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[Any, int]] = {}
        self._on_the_way: dict[str, tuple[Any, int, Any]] = {}  # each with the event behind it
        self._taken_at = 0.0

    def keep(self, name: str, scalar: Any, times: int) -> None:
        if name in self._latest or len(self._latest) < MOST_NAMES:
            has_graph = getattr(scalar, "requires_grad", False) is True
            self._latest[name] = scalar.detach() if has_graph else scalar, times

    def take(self, is_last: bool = False) -> dict[str, str]:
        """Those that have arrived. The last call, at the training's end, waits for the rest."""
        if not is_last and monotonic() - self._taken_at < COPY_SECONDS:
            return {}
        self._taken_at = monotonic()
        found = self._arrived(is_last)
        for name in list(self._latest):
            if name not in self._on_the_way:
                self._copy(name, *self._latest.pop(name))
        return found | self._arrived(is_last)

    def _copy(self, name: str, scalar: Any, times: int) -> None:
        torch, event = sys.modules.get("torch"), None
        if torch and isinstance(scalar, torch.Tensor):
            if scalar.numel() != 1 or scalar.device.type not in ("cpu", "cuda"):
                return
            if scalar.is_cuda:
                stream = torch.cuda.current_stream(scalar.device)
                scalar, event = scalar.to("cpu", non_blocking=True), stream.record_event()
        elif not isinstance(scalar, (int, float)) and type(scalar).__module__ != "numpy":
            return
        self._on_the_way[name] = scalar, times, event

    def _arrived(self, waits: bool) -> dict[str, str]:
        found = {}
        for name, (scalar, times, event) in list(self._on_the_way.items()):
            if event and waits:
                event.synchronize()
            if not event or event.query():
                del self._on_the_way[name]
                if getattr(scalar, "ndim", 0) == 0 or len(scalar) == 1:
                    found[name] = f"{float(scalar) * times:.7g}"
        return found
