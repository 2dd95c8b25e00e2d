// Gives every run that is still open an end line when the process exits.
#pragma once

#include <cstdlib>

#include "poller.hpp"

WARPWATCH_DETAIL_BEGIN

class ExitHook {
 public:
  static void track(const std::shared_ptr<Poller>& poller) {
    [[maybe_unused]] static const int registered = std::atexit(end_all);
    ExitHook& hook = of_this_process();
    const std::lock_guard<std::mutex> lock(hook.mutex_);
    auto& pollers = hook.pollers_;
    const auto gone = [](const std::weak_ptr<Poller>& entry) { return entry.expired(); };
    pollers.erase(std::remove_if(pollers.begin(), pollers.end(), gone), pollers.end());
    pollers.push_back(poller);
  }

  /// Exit handlers run in reverse, so one registered after CUDA has started runs before CUDA
  /// unmaps the memory that the pollers read.
  static void run_before_cuda_shuts_down() {
    [[maybe_unused]] static const int registered = std::atexit(end_all);
  }

 private:
  // Never destroyed, since exit handlers use it. A forked child starts its own: the parent's
  // lock may have been held at the fork.
  static ExitHook& of_this_process() {
    static std::atomic<ExitHook*> current{nullptr};
    ExitHook* hook = current.load();
    while (!hook || hook->process_id_ != system::process_id()) {
      auto fresh = std::make_unique<ExitHook>();
      if (current.compare_exchange_strong(hook, fresh.get())) return *fresh.release();
    }
    return *hook;
  }

  static void end_all() {
    never_throwing([] {
      ExitHook& hook = of_this_process();
      const std::lock_guard<std::mutex> lock(hook.mutex_);
      for (const auto& entry : std::exchange(hook.pollers_, {})) {
        if (const auto poller = entry.lock()) poller->end_at_exit();
      }
    });
  }

  const long process_id_ = system::process_id();
  std::mutex mutex_;
  std::vector<std::weak_ptr<Poller>> pollers_;
};

WARPWATCH_DETAIL_END
