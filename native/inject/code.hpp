// What we learn of the code that a program launches.
#pragma once

#include <array>
#include <memory>

#include "ledger.hpp"

namespace inject {

/// The unit that is patched.
struct Module {
  Handle handle = nullptr;
  std::atomic<int> in_flight{0};
  std::atomic<bool> unloaded{false};
  /// The rest is the patcher's, under its lock.
  bool patched = false, refused = false, captured = false;
};

/// A function's launches whose grids are within a factor of two in size.
struct Timing {
  std::atomic<unsigned> launches{0}, timed{0};
  /// Negative until one has been measured.
  std::atomic<double> last_seconds{-1}, usual_seconds{0};
};

struct Function {
  Kernel* kernel = nullptr;
  std::string signature;
  /// Both are null for a graph.
  Handle handle = nullptr;
  std::shared_ptr<Module> module;
  /// Its module's handle, or a graph's own.
  Handle unloaded_with = nullptr;
  std::array<Timing, 32> timings;

  Timing& timing_of(Grid grid) {
    const int size_class = 63 - __builtin_clzll(grid.count() | 1);
    return timings[static_cast<std::size_t>(size_class < 31 ? size_class : 31)];
  }
};

}  // namespace inject
