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
constexpr double kWaitToMeasureSeconds = 0.025, kLongestWaitSeconds = 1;
/// A wait empties the GPU's queue, so waits are kept apart, and further after a vain one.
constexpr double kSecondsBetweenWaits = 0.05, kSecondsAfterVainWait = 1;

}  // namespace

Patcher::Patcher(const Tool& tool, PatchOptions options, std::function<void()> poll)
    : tool_(tool),
      options_(std::move(options)),
      poll_(std::move(poll)),
      has_patch_file_(warpwatch::detail::system::exists(options_.patch_file)) {}

const char* Patcher::admit(Function& function, const LaunchCall& launch, Context& context) {
  const std::shared_ptr<Module>& module = function.module;
  const char* reason = module            ? reason_to_spare(function, launch, context)
                       : launch.is_graph ? "graph"
                                         : "refused";
  Lock lock(mutex_);
  if (!reason) {
    reason = patch(module, context, lock);
  } else if (module && module->patched && !module->captured && now() > context.no_wait_before) {
    unpatch_all(context, lock);
  }
  if (module) ++module->in_flight;
  ++context.in_flight;
  return reason;
}

void Patcher::begin_capture(Context* context) {
  Lock lock(mutex_);
  if (context && !context->patched.empty()) unpatch_all(*context, lock);
  ++open_captures_;
}

void Patcher::end_capture() {
  const Lock lock(mutex_);
  open_captures_ = std::max(0, open_captures_ - 1);
}

void Patcher::keep_for_graph(Module& module) {
  const Lock lock(mutex_);
  module.captured = true;
}

const char* Patcher::reason_to_spare(Function& function, const LaunchCall& launch,
                                     Context& context) {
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
    const Timing& timing = function.timing_of(launch.grid);
    if (timing.last_seconds < 0 && timing.launches == 1) {
      wait_until_none(function.module->in_flight, context, kWaitToMeasureSeconds);
    }
    const double seconds = timing.last_seconds;
    const auto warps = static_cast<double>(launch.grid.count() * ((launch.threads + 31) / 32));
    if (seconds >= 0 && seconds < kShortSeconds) return "short";
    if (seconds >= 0 && seconds < warps * kTinySecondsAWarp) return "tiny";
  }
  return warpwatch::detail::system::exists(options_.sdk_sign) ? "sdk" : nullptr;
}

// Code is changed only while none of it can be running.
const char* Patcher::patch(const std::shared_ptr<Module>& module, Context& context, Lock& lock) {
  if (!module->patched && !module->refused && module->in_flight > 0 &&
      now() > context.no_wait_before) {
    lock.unlock();
    const bool is_idle = wait_until_none(module->in_flight, context, kLongestWaitSeconds);
    lock.lock();
    if (!is_idle) context.no_wait_before = now() + kSecondsAfterVainWait;
  }
  if (module->patched) return nullptr;
  if (module->refused) return "refused";
  if (module->captured || code_is_kept()) return "graph";
  if (module->in_flight > 0) return "queued";
  context.has_patch = context.has_patch || tool_.load_patch(options_.patch_file, context.handle);
  module->patched = context.has_patch && tool_.patch(module->handle);
  module->refused = !module->patched;
  if (module->patched) context.patched.push_back(module);
  return module->patched ? nullptr : "refused";
}

// Taking a patch out may wait for the whole context, so it is done only when that is idle.
void Patcher::unpatch_all(Context& context, Lock& lock) {
  if (code_is_kept()) return;
  lock.unlock();
  const bool is_idle = wait_until_none(context.in_flight, context, kLongestWaitSeconds);
  lock.lock();
  context.no_wait_before = now() + (is_idle ? kSecondsBetweenWaits : kSecondsAfterVainWait);
  if (context.in_flight > 0 || code_is_kept()) return;
  for (const std::shared_ptr<Module>& module : std::exchange(context.patched, {})) {
    if (!module->unloaded && !module->captured) module->patched = !tool_.unpatch(module->handle);
  }
}

// It gives up early behind a long kernel, where no launch ends.
bool Patcher::wait_until_none(const std::atomic<int>& in_flight, const Context& context,
                              double seconds) {
  const double began_at = now();
  double moved_at = began_at;
  for (int before = context.in_flight; in_flight > 0;) {
    if (now() - began_at > seconds || now() - moved_at > kShortSeconds) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    poll_();
    if (std::exchange(before, context.in_flight.load()) > context.in_flight) moved_at = now();
  }
  return true;
}

}  // namespace inject
