"""The hooks of a Keras callback."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

    from .fit import Fit


class KerasSteps:
    """Counts batches, and keeps the loss and the metrics."""

    _fit: Fit
    params: dict[str, Any]
    _epoch_began_at: int | None = None
    _step = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        steps, epochs = self.params["steps"], self.params["epochs"]
        if steps:
            self._step = epoch * steps
        # Only the first epoch tells where it resumes.
        if self._epoch_began_at is None:
            self._fit.begin(steps * epochs if steps else None, self._step, 1)
        self._epoch_began_at = self._step
        self._fit.reach(self._step)
        self._fit.enter_epoch(epoch + 1, epochs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        # Keras may call this from a pool of threads, and so out of order.
        step = (self._epoch_began_at or 0) + batch + 1
        if step > self._step:
            self._step = step
            self._give(logs)
            self._fit.reach(step)

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        self._fit.validate()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._give(logs)
        self._fit.reach((epoch + 1) * (self.params["steps"] or 0) or self._step)

    def on_train_end(self, logs: Any = None) -> None:
        self._fit.end()

    def _give(self, logs: Any) -> None:
        for name, value in (logs or {}).items():
            self._fit.value(name, value)
