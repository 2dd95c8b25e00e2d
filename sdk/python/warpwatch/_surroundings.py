"""What the environment says: switches, a scheduler's job, a rank, or `warpwatch exec`."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

_JOB_VARIABLES = (
    "SLURM_CLUSTER_NAME",
    "SLURM_JOB_ID",
    "SLURM_ARRAY_JOB_ID",
    "SLURM_ARRAY_TASK_ID",
    "SLURM_RESTART_COUNT",
    "SLURM_JOB_END_TIME",
    "SLURM_STEP_ID",
    "SLURM_PROCID",
    "SLURM_STEP_NUM_TASKS",
    "OMPI_COMM_WORLD_RANK",
    "OMPI_COMM_WORLD_SIZE",
    "PMIX_NAMESPACE",
    "PMI_RANK",
    "PMI_SIZE",
    "RANK",
    "WORLD_SIZE",
    "MASTER_ADDR",
    "MASTER_PORT",
    "TORCHELASTIC_RESTART_COUNT",
)


def switched_on(variable: str, otherwise: bool) -> bool:
    value = os.environ.get(variable, "")
    return value != "0" if value else otherwise


def job_variables() -> dict[str, str]:
    """Recorded as they are. The reader works out the job and the rank."""
    return {name: os.environ[name] for name in _JOB_VARIABLES if os.environ.get(name)}


def announce_to_exec() -> None:
    """Tells `warpwatch exec` that this process counts for itself, and needs no count of blocks."""
    if folder := os.environ.get("WARPWATCH_EXEC"):
        with contextlib.suppress(OSError):
            Path(folder, f"{os.getpid()}.sdk").touch()
