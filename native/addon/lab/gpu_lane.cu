// The Lab's kernel on the GPU.
#include <stdexcept>

#include "lane.hpp"

#ifdef __CUDACC__
#define warpwatch warpwatch_behind_queue
#include "lane_loop.hpp"
#include "support/portable.hpp"

namespace lab {
namespace {

__global__ void take_steps(unsigned steps, kernels::U64 nanoseconds_each, bool fence,
                           volatile unsigned* started, warpwatch::Progress progress) {
  *started = 1;
  const kernels::U64 began = kernels::nanoseconds();
  for (unsigned step = 1; step <= steps; ++step) {
    while (kernels::nanoseconds() < began + step * nanoseconds_each) kernels::nap();
    progress.tick();
    if (fence) __threadfence_system();
  }
}

struct GpuKernel {
  static void launch(const Setup& setup, volatile unsigned* started, warpwatch::Progress progress) {
    const auto each = static_cast<kernels::U64>(setup.step_seconds * 1e9);
    take_steps<<<1, 1>>>(setup.steps, each, setup.fence, started, progress);
  }
};

}  // namespace

Trace run_on_gpu(const Setup& setup, const Watcher& watcher) {
  return run_lane<GpuKernel>(setup, watcher);
}

}  // namespace lab
#else
lab::Trace lab::run_on_gpu(const Setup&, const Watcher&) {
  throw std::runtime_error("This build has no CUDA code.");
}
#endif
