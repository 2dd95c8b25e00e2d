"""Measures the SDK's threads while a kernel ticks, then the time from a cancel file to its end."""

import json
import os
import threading
import time
from pathlib import Path

import cupy

import warpwatch
from warpwatch.cupy import HEADER

SOURCE = """extern "C" __global__ void spin(warpwatch::Progress progress) {
  for (warpwatch::Ticker ticker(progress); ticker.tick();) {}
}"""
spin = cupy.RawKernel(HEADER + SOURCE, "spin")


def share_of_a_core() -> float:
    before = time.process_time()
    time.sleep(2)
    return (time.process_time() - before) / 2


def only_look_for_a_file() -> None:
    """As often as a cancel within 30 ms needs."""
    for _ in range(100):
        time.sleep(0.02)
        os.access("no such file", os.F_OK)


spin.compile()
without_a_run = share_of_a_core()
threading.Thread(target=only_look_for_a_file).start()
bare = 100 * (share_of_a_core() - without_a_run)
percents, slowest = [], 0.0

for turn in range(20):
    with warpwatch.Run("poller", bar=False) as run:
        run.launch(spin, 256, 256)
        time.sleep(0.05 + turn / 1000)  # each at another moment of the poll
        if turn < 3:
            percents.append(100 * (share_of_a_core() - without_a_run))
        asked = time.perf_counter()
        Path(os.environ["WARPWATCH_DIR"], f"{run.id}.cancel").touch()
        cupy.cuda.Device().synchronize()
        slowest = max(slowest, time.perf_counter() - asked)

print(json.dumps({"percents": sorted(percents), "bare": bare, "cancelMs": slowest * 1000}))
