"""The hooks of a Lightning callback."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

    from .fit import Fit


class LightningSteps:
    """Counts optimizer steps, and keeps the loss and what is logged."""

    _fit: Fit
    _counts_batches = False

    def on_train_start(self, trainer: Any, module: Any) -> None:
        steps = trainer.estimated_stepping_batches
        total = int(steps) if 0 < steps < float("inf") else None
        # With several optimizers `global_step` counts each, while Lightning's total counts batches.
        self._counts_batches = (
            bool(total) and not module.automatic_optimization and trainer.max_steps == -1
        )
        self._fit.begin(total, self._step(trainer, 0), trainer.world_size)

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        epochs = trainer.max_epochs or 0
        self._fit.enter_epoch(trainer.current_epoch + 1, epochs if epochs > 0 else None)
        self._give_logged(trainer)

    def on_train_batch_end(
        self, trainer: Any, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        loss = outputs.get("loss") if isinstance(outputs, dict) else outputs
        if loss is not None:
            # Lightning has divided the loss of `training_step` by the number of batches in a step.
            batches = trainer.accumulate_grad_batches if module.automatic_optimization else 1
            self._fit.value("loss", loss, batches)
        if self._fit.reach(self._step(trainer, index + 1)):
            trainer.should_stop = True

    def on_validation_batch_end(self, *_: Any, **__: Any) -> None:
        self._fit.validate()

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        if not trainer.sanity_checking:
            self._give_logged(trainer)

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._give_logged(trainer)
        self._fit.end()

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._fit.end(exception)

    def _step(self, trainer: Any, batches: int) -> int:
        if self._counts_batches:
            return int(trainer.current_epoch * trainer.num_training_batches + batches)
        return int(trainer.global_step)

    def _give_logged(self, trainer: Any) -> None:
        """Only where Lightning has just worked them out, which can take a collective."""
        for name, value in trainer.callback_metrics.items():
            if name != "loss":
                self._fit.value(name, value)
