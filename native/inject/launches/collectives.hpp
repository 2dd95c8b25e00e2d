// What the launches and the record of NCCL's calls tell each other.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "../driver/calls.hpp"
#include "spin_lock.hpp"

namespace inject {

struct Queue;

/// Set while a thread is in an NCCL call, for the launch that the call makes.
struct CollectiveHint {
  bool is_in_call = false, is_timed = false;
  /// NCCL's waits for events then only order a communicator's calls, and need no events of ours.
  bool uses_one_stream = false;
  /// Launches with the same nonzero series wait for the same ranks, and need no event between them.
  Count series = 0;
};
inline thread_local CollectiveHint collective_hint;

/// The latest launches of NCCL's kernels. A call finds its own by its stream, whichever thread and
/// context made them.
class CollectiveLaunches {
 public:
  struct Launch {
    Handle stream;
    Queue* queue;
    Count batch;
  };

  Count count() const { return count_.load(std::memory_order_relaxed); }

  void add(const Launch& launch) {
    const std::lock_guard<SpinLock> lock(lock_);
    latest_[count() % latest_.size()] = launch;
    count_.store(count() + 1, std::memory_order_relaxed);
  }

  /// Visits those that were added since `count()` was `from`.
  template <class Visit>
  void since(Count from, Visit visit) {
    const std::lock_guard<SpinLock> lock(lock_);
    if (count() - from > latest_.size()) from = count() - latest_.size();
    for (; from < count(); ++from) visit(latest_[from % latest_.size()]);
  }

 private:
  SpinLock lock_;
  std::array<Launch, 256> latest_{};
  std::atomic<Count> count_{0};
};

}  // namespace inject
