"""Tells `warpwatch exec` of a program's own counts, and changes nothing of what it draws."""

from __future__ import annotations

from . import fits, rich_tasks, sdk_runs, tqdm_bars
from .forwarder import Forwarder

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import ModuleType


def follow(folder: str, places: ModuleType, steps: ModuleType) -> Forwarder:
    """`places` and `steps` are the SDK's folders `_why/places` and `_fits`."""
    forwarder = Forwarder(f"{folder}/bars", places.note_move, places.sources.Sources().is_own)
    after_import = places.imports.after_import
    after_import("tqdm.std", lambda std: tqdm_bars.follow(std.tqdm, forwarder))
    after_import("warpwatch", lambda sdk: sdk_runs.follow(sdk.Run, forwarder))
    after_import("rich.progress", lambda rich: rich_tasks.follow(rich.Progress, forwarder))
    after_import(
        "transformers.trainer_callback",
        lambda module: fits.follow_transformers(module, steps.TransformersSteps, forwarder),
    )
    for name in ("lightning.pytorch", "pytorch_lightning"):
        after_import(name, lambda pl: fits.follow_lightning(pl, steps.LightningSteps, forwarder))
    for name in ("keras", "tf_keras"):
        after_import(name, lambda keras: fits.follow_keras(keras, steps.KerasSteps, forwarder))
    return forwarder
