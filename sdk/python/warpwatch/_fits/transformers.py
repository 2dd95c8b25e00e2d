"""The hooks of a callback for Hugging Face's Trainer."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

    from .fit import Fit

_NOT_VALUES = ("epoch", "total_flos", "runtime", "per_second", "train_loss", "tokens_seen")
_MOST_EPOCHS = 1 << 32  # for data with no length, the Trainer gives the largest integer


class TransformersSteps:
    """Counts optimizer steps, and keeps what the Trainer logs."""

    _fit: Fit

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._fit.begin(state.max_steps, state.global_step, args.world_size)

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.num_train_epochs < _MOST_EPOCHS:
            self._fit.enter_epoch(int(state.epoch or 0) + 1, state.num_train_epochs)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._fit.reach(state.global_step):
            control.should_training_stop = True

    def on_prediction_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._fit.validate()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        for name, value in (logs or {}).items():
            if isinstance(value, (int, float)) and not name.endswith(_NOT_VALUES):
                self._fit.value(name, value)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._fit.end()
