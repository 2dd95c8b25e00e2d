"""The Python SDK on a real GPU, through CuPy."""

import ctypes
import time

import cupy
from scenario import log_of, logs, logs_count, run_named

from warpwatch import Run
from warpwatch.cupy import HEADER

SOURCE = """
typedef unsigned long long U64;
using warpwatch::Progress;

__device__ void spin_ms(U64 ms) {
  U64 now, began;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(began));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - began < ms * 1000000);
}

extern "C" __global__ void steps(U64 count, U64 ms_each, U64 amount, Progress progress) {
  for (U64 i = 0; i < count; ++i) {
    spin_ms(ms_each);
    progress.tick_block(amount);
  }
}

extern "C" __global__ void rounds(U64* thread_rounds, Progress progress) {
  while (!progress.cancelled()) {
    spin_ms(threadIdx.x / 32 % 2);
    __syncthreads();
    atomicAdd(thread_rounds, 1ull);
    progress.tick_block();
  }
}

extern "C" __global__ void stuck(volatile U64* released, Progress progress) {
  while (blockIdx.x == 17 && threadIdx.x == 70 && !*released) {}
  progress.tick_block();
}
"""
module = cupy.RawModule(code=HEADER + SOURCE)
kernels = {name: module.get_function(name) for name in ("steps", "rounds", "stuck")}


def steps(run, count, ms_each=0, amount=1, blocks=1, stream=None):
    numbers = map(cupy.uint64, (count, ms_each, amount))
    run.launch(kernels["steps"], blocks, 32, *numbers, stream=stream)


def not_ready():
    run = Run("not ready", 1)
    steps(run, 1, 1000)
    assert run.wait().outcome == "done"
    assert int(cupy.arange(4).sum()) == 6


def early_return():
    run = Run("early", 1000)
    steps(run, 400)
    run.wait()


def until_cancelled():
    thread_rounds = cupy.zeros(1, cupy.uint64)
    run = Run("cancellable", 10**9)
    run.launch(kernels["rounds"], 4000, 256, thread_rounds)
    result = run.wait()
    assert result.outcome == "cancelled" and int(thread_rounds[0]) == result.done * 256 > 0


def huge_counts():
    run, done = Run("huge", 2**63 + 1), 0
    for power in (31, 32, 53, 63):
        steps(run, 1, amount=2**power + 1 - done)
        done = 2**power + 1
        assert logs(run, f":{done}}}" if power < 53 else f'"{done}"}}')
    run.wait()


def unpublished_remainder():
    run = Run("batches", 1003)
    steps(run, 1, amount=100, blocks=10)
    steps(run, 3)
    run.wait()


def scope_closes_first():
    with Run("asynchronous", 5) as run:
        steps(run, 5, 200)
    assert not cupy.cuda.Stream.null.done
    cupy.cuda.Device().synchronize()


def exit_in_flight():
    with Run("abandoned", 5) as run:
        steps(run, 2)
        steps(run, 3, 1000)
        assert logs_count(run, 2)


def device_reset():
    with Run("reset", 5) as run:
        steps(run, 5, 10)
        assert logs_count(run, 5)
        assert ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxReset_v2(0) == 0
        time.sleep(0.1)
    ctypes.CDLL(None)._exit(0)  # CuPy itself does not survive a reset


def graph_replay():
    run, stream = Run("graph", 30), cupy.cuda.Stream()
    with stream:
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        steps(run, 1, blocks=10)
        time.sleep(0.1)
        graph = stream.end_capture()
        for _ in range(3):
            graph.launch()
            run.launched()
    run.wait()


def hundred_thousand_blocks():
    run = Run("at once", 100_000)
    steps(run, 1, blocks=100_000)
    run.wait()


def blocked_in_copy():
    on_device = cupy.zeros(1)
    with Run("blocked", 20) as run:
        steps(run, 20, 100)
        on_device.get()


def phases_follow_the_gpu():
    run, slow, quick = Run("phases", 2), *(cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    run.phase("first")
    steps(run, 1, 1500, stream=slow)
    run.phase("second")
    steps(run, 1, stream=quick)
    assert logs_count(run, 1) and logs(run, '"first"') and '"second"' not in log_of(run)
    run.wait()


def waits_for_its_own_alone():
    other, own = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    kernels["steps"]((1,), (1,), tuple(map(cupy.uint64, (1, 2000, 1, 0))), stream=other)
    for _ in range(3):
        run = Run("beside", 1)
        steps(run, 1, stream=own)
        assert run.wait().done == 1
    assert not other.done


def stuck_block(blocks):
    released = cupy.zeros(1, cupy.uint64)
    with Run("stuck", blocks, block_map=True) as run:
        run.launch(kernels["stuck"], blocks, 128, released)
        released.get()


def stuck_block_of_64():
    stuck_block(64)


def stuck_block_of_100000():
    stuck_block(100_000)


def cooperative_cancels():
    source = """#include <cooperative_groups.h>
    extern "C" __global__ void sweeps(unsigned long long* block_sweeps,
                                      warpwatch::Progress progress) {
      const auto grid = cooperative_groups::this_grid();
      do {
        if (threadIdx.x == 0) atomicAdd(block_sweeps, 1ull);
        if (grid.thread_rank() == 0) progress.tick();
      } while (!progress.grid_cancelled(grid));
    }"""
    sweeps = cupy.RawKernel(HEADER + source, "sweeps", enable_cooperative_groups=True)
    blocks = 2 * cupy.cuda.Device().attributes["MultiProcessorCount"]
    for i in range(50):
        block_sweeps = cupy.zeros(1, cupy.uint64)
        run = Run("solver")
        run.launch(sweeps, blocks, 256, block_sweeps)
        time.sleep(i % 7 / 1000)
        run.cancel()
        result = run.wait()
        assert (result.outcome, int(block_sweeps[0])) == ("cancelled", result.done * blocks)


def waits_with_no_memory():
    kernels["steps"]((1,), (1,), (cupy.uint64(0),) * 4)  # loads it, while there is room
    size = 1 << 38
    while size >= 256:
        try:
            cupy.cuda.runtime.malloc(size)
        except cupy.cuda.runtime.CUDARuntimeError:
            size //= 2
    run = Run("good", 1)
    steps(run, 1, 300)
    assert run.wait().outcome == "done"
    assert cupy.cuda.get_current_stream().done


run_named(globals())
