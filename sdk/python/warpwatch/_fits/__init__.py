"""Reads a training's progress through each framework's callback interface.

The SDK's callbacks and `warpwatch exec` share these. `exec` loads this folder alone as each Python
starts, so it imports no framework and nothing else of the package.
"""

from __future__ import annotations

from .fit import Fit
from .keras import KerasSteps
from .lightning import LightningSteps
from .transformers import TransformersSteps

__all__ = ["Fit", "KerasSteps", "LightningSteps", "TransformersSteps"]
