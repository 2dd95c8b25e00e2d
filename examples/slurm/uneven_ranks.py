"""No GPU: each rank sleeps through its steps, and the last is the slowest."""

import os
import sys
import time

import warpwatch

STEP_SECONDS = 0.05

rank = int(os.environ.get("SLURM_PROCID", "0"))
steps = round(float(sys.argv[1]) / STEP_SECONDS)

for _ in warpwatch.track(range(steps), "uneven ranks", unit="steps"):
    time.sleep(STEP_SECONDS * (0.5 if rank < 3 else 1))
