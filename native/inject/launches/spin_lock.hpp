#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace inject {

/// Guards a few instructions in every launch, where a mutex would cost twice as much.
class SpinLock {
 public:
  void lock() {
    for (int tries = 0; held_.exchange(true, std::memory_order_acquire); ++tries) {
      if (tries > 100) std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace inject
