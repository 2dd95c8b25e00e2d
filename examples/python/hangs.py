"""The tutorial's job: a loop whose data stops coming at step 120. It needs no GPU."""

import time

import warpwatch


def load(step: int) -> float:
    if step == 120:
        time.sleep(600)  # stands for a read that never returns
    return 1 / (step + 1)


with warpwatch.track(range(200), "training", stall_after="5s", id="tutorial") as run:
    for step in run:
        run.value("loss", load(step))
        time.sleep(0.05)
