"""A callback for Hugging Face's Trainer: `Trainer(..., callbacks=[WarpwatchCallback()])`."""

from __future__ import annotations

from transformers import TrainerCallback

from ._fits import TransformersSteps
from ._run.run_fit import RunCallback

__all__ = ["WarpwatchCallback"]


class WarpwatchCallback(RunCallback, TransformersSteps, TrainerCallback):  # type: ignore[misc]
    """Counts optimizer steps, and keeps what the Trainer logs. `options` are those of `Run`."""
