#include "patcher.hpp"

#include <algorithm>

#include "block_slot.hpp"
#include "clock.hpp"

namespace inject {
namespace {

constexpr double kShortSeconds = 0.1;
/// At less than this for each warp, the patch would take a tenth of the kernel's time or more.
constexpr double kTinySecondsAWarp = 15e-9;
/// Waits are bounded, since the launches in flight may be waiting for this very thread.
constexpr double kWaitToSpareSeconds = 0.025, kWaitToPatchSeconds = 0.1;
constexpr double kSecondsBetweenVainWaits = 1;

}  // namespace

Patcher::Patcher(const Tool& tool, PatchOptions options, std::function<void()> poll)
    : tool_(tool),
      options_(std::move(options)),
      poll_(std::move(poll)),
      has_patch_file_(warpwatch::detail::system::exists(options_.patch_file)) {}

const char* Patcher::admit(Function& function, const LaunchCall& launch, Handle context) {
  if (!function.module) return launch.is_graph ? "graph" : "refused";
  Module& module = *function.module;
  const char* spared = reason_to_spare(function, launch);

  std::unique_lock<std::mutex> lock(mutex_);
  const bool is_kept = module.captured || graph_built_by_hand_;
  if (module.patched == bool(spared) && !is_kept && !module.refused &&
      now() - module.waited_in_vain_at > kSecondsBetweenVainWaits) {
    lock.unlock();
    wait_until_idle(module, spared ? kWaitToSpareSeconds : kWaitToPatchSeconds);
    lock.lock();
    if (module.in_flight > 0) module.waited_in_vain_at = now();
  }
  if (spared) unpatch(module);
  const char* reason = spared ? spared : patch(module, context);
  ++module.in_flight;
  return reason;
}

void Patcher::keep_for_graph(Module& module) {
  std::unique_lock<std::mutex> lock(mutex_);
  if (module.patched && !module.captured) {
    lock.unlock();
    wait_until_idle(module, kWaitToPatchSeconds);
    lock.lock();
    unpatch(module);
  }
  module.captured = true;
}

void Patcher::forget(Handle context) {
  const std::lock_guard<std::mutex> lock(mutex_);
  contexts_with_patch_.erase(context);
}

const char* Patcher::reason_to_spare(Function& function, const LaunchCall& launch) {
  if (!tool_.can_patch()) return "no-sanitizer";
  if (!has_patch_file_) return "no-patch";
  if (launch.grid.count() > kMaxCountedBlocks) return "huge";
  const auto& names = options_.kernels;
  if (!names.empty()) {
    const auto is_named = [&](const std::string& part) {
      return function.signature.find(part) != std::string::npos;
    };
    if (std::none_of(names.begin(), names.end(), is_named)) return "filtered";
  } else {
    // A program can queue thousands of launches before the first has been measured.
    const Pace& pace = function.pace_of(launch.grid);
    if (pace.last_seconds < 0 && pace.launches == 1) {
      wait_until_idle(*function.module, kWaitToSpareSeconds);
    }
    const double seconds = pace.last_seconds;
    const auto warps = static_cast<double>(launch.grid.count() * ((launch.threads + 31) / 32));
    if (seconds >= 0 && seconds < kShortSeconds) return "short";
    if (seconds >= 0 && seconds < warps * kTinySecondsAWarp) return "tiny";
  }
  return warpwatch::detail::system::exists(options_.sdk_sign) ? "sdk" : nullptr;
}

void Patcher::wait_until_idle(Module& module, double seconds) {
  for (const double until = now() + seconds; module.in_flight > 0 && now() < until;) {
    poll_();
    if (module.in_flight > 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

// Code is changed only while none of it can be running.
const char* Patcher::patch(Module& module, Handle context) {
  if (module.patched) return nullptr;
  if (module.refused) return "refused";
  if (module.captured || graph_built_by_hand_) return "graph";
  if (module.in_flight > 0) return "queued";
  if (!contexts_with_patch_.count(context) && tool_.load_patch(options_.patch_file, context)) {
    contexts_with_patch_.insert(context);
  }
  module.patched = contexts_with_patch_.count(context) && tool_.patch(module.handle);
  module.refused = !module.patched;
  return module.patched ? nullptr : "refused";
}

void Patcher::unpatch(Module& module) {
  if (!module.patched || module.captured || graph_built_by_hand_ || module.in_flight > 0) return;
  module.patched = !tool_.unpatch(module.handle);
}

}  // namespace inject
