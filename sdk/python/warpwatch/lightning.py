"""A callback for Lightning: `Trainer(callbacks=[WarpwatchCallback()])`."""

from __future__ import annotations

import sys

from ._fits import LightningSteps
from ._run.run_fit import RunCallback

# Lightning has two package names, and a Trainer takes only callbacks from its own package.
if "pytorch_lightning" in sys.modules and "lightning" not in sys.modules:
    from pytorch_lightning import Callback
else:
    from lightning.pytorch import Callback

__all__ = ["WarpwatchCallback"]


class WarpwatchCallback(RunCallback, LightningSteps, Callback):  # type: ignore[misc]
    """Counts optimizer steps, and keeps the loss and what is logged. `options` are `Run`'s."""
