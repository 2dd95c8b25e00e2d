// The Lab's kernel on a CPU thread, behind the stand-in for the CUDA runtime.
#define WARPWATCH_CUDA
#define WARPWATCH_NO_NVTX
#define warpwatch warpwatch_on_cpu
#include "lane_loop.hpp"
// After the loop, which brings in the SDK.
#include "host_kernel.hpp"

namespace lab {
namespace {

struct CpuKernel {
  static void launch(const Setup& setup, volatile unsigned* started, warpwatch::Progress progress) {
    scripted::launch([=] {
      *started = 1;
      const auto began = std::chrono::steady_clock::now();
      for (unsigned step = 1; step <= setup.steps; ++step) {
        std::this_thread::sleep_until(began +
                                      std::chrono::duration<double>(step * setup.step_seconds));
        warpwatch::HostKernel(progress).tick(1);
        if (setup.fence) std::atomic_thread_fence(std::memory_order_seq_cst);
      }
    });
  }
};

}  // namespace

Trace run_on_cpu(const Setup& setup, const Watcher& watcher) {
  return run_lane<CpuKernel>(setup, watcher);
}

}  // namespace lab
