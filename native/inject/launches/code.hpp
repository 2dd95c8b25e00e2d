// Records of the modules and functions that a program launches. They are never freed.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "../report/gpu_stats.hpp"

namespace inject {

/// A CUDA module. Patches apply to whole modules.
struct Module {
  Handle handle = nullptr;
  std::atomic<int> in_flight{0};
  std::atomic<bool> unloaded{false}, patched{false};
  /// The fields below are guarded by the patcher's lock.
  bool refused = false, is_in_graph = false;
  /// How much more time the patch may cost short kernels before it is removed.
  double allowance_seconds = 0;
};

struct Function;

inline unsigned size_class_of(Grid grid) {
  return static_cast<unsigned>(std::min(63 - __builtin_clzll(grid.count() | 1), 31));
}

/// A function's launches whose grids are within a factor of two in size.
struct Timing {
  Function* function = nullptr;
  /// How many of the next launches are timed in any case.
  std::atomic<int> to_time{3};
  /// Negative until one has been measured.
  std::atomic<float> last_seconds{-1}, usual_seconds{-1};
  std::atomic<unsigned> launches{0};
  /// The fields below are for the poller only.
  float longest_seconds = 0;
  /// The least that a journal may still take for `usual_seconds`.
  float remembered_seconds = 0;
  unsigned timed = 0;
  Count finished = 0;
};

struct Function {
  /// Null for copies.
  Kernel* kernel = nullptr;
  std::string signature;
  /// It is NCCL's, or is a graph that holds one of NCCL's.
  std::atomic<bool> is_collective{false};
  /// Null for a graph or a copy. There is a module only where blocks are counted.
  Handle handle = nullptr;
  Module* module = nullptr;
  /// The handle whose unloading ends this function: its module's, or a graph's own.
  Handle unloaded_with = nullptr;
  std::array<Timing, 32> timings;

  Function() {
    for (Timing& timing : timings) timing.function = this;
  }

  Timing& timing_of(Grid grid) { return timings[size_class_of(grid)]; }
};

}  // namespace inject
