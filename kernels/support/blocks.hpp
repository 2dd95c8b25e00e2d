// Runs a grid of blocks: as one launch on the GPU, in slices under a watchdog, or shared among CPU
// threads.
//
// A `Blocks` type has `on_cpu(block, progress)`, and under nvcc `on_gpu(block, progress)`.
#pragma once

#include <vector>

#include "job.hpp"

namespace kernels {

/// The CPU's counterpart of warpwatch::Progress: it does nothing during a sizing trial.
struct HostProgress {
  warpwatch::Run* run;

  void tick() const {
    if (run) run->tick();
  }
  bool cancelled() const { return run && run->cancelled(); }
};

#ifdef __CUDACC__
template <class Blocks>
__global__ void run_blocks_kernel(Blocks blocks, warpwatch::Progress progress) {
  if (!progress.cancelled()) blocks.on_gpu(blockIdx.x, progress);
}

template <class Blocks>
__global__ void run_slice_kernel(Blocks blocks, warpwatch::Slices slices,
                                 warpwatch::Progress progress) {
  while (slices.next()) Blocks(blocks).on_gpu(slices.block(), progress);
}
#endif

template <class Blocks>
void run_blocks_on_cpu(Job& job, U64 count, const Blocks& blocks) {
  const HostProgress progress{job.run()};
  const auto map = job.run() ? job.run()->host_blocks(count) : warpwatch::HostBlocks();
  std::atomic<U64> next{0};
  // At least two, so that one stuck block leaves a thread for the rest.
  std::vector<std::thread> threads(
      std::min<U64>(count, std::max(2u, std::thread::hardware_concurrency())));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (U64 block; !progress.cancelled() && (block = next++) < count;) {
        map.start(block);
        blocks.on_cpu(block, progress);
        if (!progress.cancelled()) map.finish(block);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

template <class Blocks>
void run_blocks(Job& job, U64 count, [[maybe_unused]] unsigned gpu_threads, const Blocks& blocks) {
  if (!job.on_gpu()) return run_blocks_on_cpu(job, count, blocks);
#ifdef __CUDACC__
  const warpwatch::Launch shape{static_cast<unsigned>(count), gpu_threads};
  if (!job.run()) {
    run_blocks_kernel<<<shape.grid, shape.block>>>(blocks, warpwatch::Progress());
    check(cudaGetLastError());
  } else if (job.sliced()) {
    const warpwatch::SlicedLaunch sliced{count, gpu_threads};
    check(job.run()->launch_sliced(run_slice_kernel<Blocks>, sliced, blocks));
  } else {
    check(job.run()->launch(run_blocks_kernel<Blocks>, shape, blocks));
  }
#endif
}

/// Past this many, blocks grow instead: cancelled ones still have to be scheduled, at about a
/// nanosecond each. A slice's blocks must stay short, and are not scheduled once it is cancelled.
inline U64 most_blocks(const Job& job) { return U64{1} << (job.sliced() ? 62 : 22); }

constexpr U64 divide_up(U64 a, U64 b) { return (a + b - 1) / b; }

}  // namespace kernels
