// The entry of the library that watches an unmodified program and reports to `warpwatch exec`.
// preload/preload.cpp loads it, and asks it for hooks on the driver's and NCCL's functions.
#include <pthread.h>

#include "clock.hpp"
#include "hooks.hpp"
#include "launches/short_launch.hpp"
#include "nccl/calls.hpp"
#include "nccl/hooks.hpp"
#include "nccl/record.hpp"
#include "watcher.hpp"

namespace inject {
namespace {

using warpwatch::detail::never_throwing;

/// Never destroyed: calls still come while the process exits.
std::atomic<Watcher*> watcher{nullptr};

/// A forked child is not watched: it has none of our threads, and their locks may be held.
bool is_forked_child = false;

// ThisThread has no destructor, because a program may still launch while it exits.
struct ThisThread {
  ThreadState* state = nullptr;
  /// A nested driver call is ours, the driver's or another tool's, and is not watched.
  bool is_in_hook = false;
  /// While set, look-ups return the driver's real functions.
  bool skips_hooks = false;

  /// A short launch shows only in the thread's state.
  bool is_nested() const {
    return is_in_hook || (state && state->call.load(std::memory_order_relaxed));
  }
};
thread_local ThisThread this_thread;

class ScopedFlag {
 public:
  explicit ScopedFlag(bool& flag) : flag_(flag), before_(std::exchange(flag, true)) {}
  ~ScopedFlag() { flag_ = before_; }
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;

 private:
  bool& flag_;
  const bool before_;
};

void at_exit(int code) {
  if (is_forked_child) return;
  // A signal handler may call exit() while this thread holds our locks.
  if (this_thread.is_nested() || nccl::Record::Mutex::is_held_here)
    return watcher.load()->give_up();
  const ScopedFlag in_hook(this_thread.is_in_hook);
  watcher.load()->hold.wait();
  never_throwing([&] { watcher.load()->report_exit(code); });
}

void register_exit_handler() {
#ifdef __GLIBC__
  on_exit([](int code, void*) { at_exit(code & 0xFF); }, nullptr);
#else
  std::atexit([] { at_exit(kNone); });
#endif
}

struct ThreadEnd {
  ~ThreadEnd() {
    this_thread.state->owner = {};
    if (this_thread.is_nested() || is_forked_child) return;
    const ScopedFlag in_hook(this_thread.is_in_hook);
    watcher.load()->hold.wait();
    never_throwing(
        [] { watcher.load()->remove_thread(*std::exchange(this_thread.state, nullptr)); });
  }
};

/// Creates the watcher and its thread, once. Returns null if that failed.
Watcher* start() {
  static std::once_flag once;
  std::call_once(once, [] {
    const ScopedFlag no_hooks(this_thread.skips_hooks);
    never_throwing([] {
      pthread_atfork(nullptr, nullptr,
                     [] { is_forked_child = true, ++changes.to_streams, nccl::stop_recording(); });
      auto* made = new Watcher;
      made->on_first_launch = register_exit_handler;
      watcher = made;
      if (!made->is_on()) return;
      register_exit_handler();
      warpwatch::detail::start_background_thread([made] {
        this_thread.is_in_hook = true;
        made->keep_watch();
      });
    });
  });
  return watcher;
}

int hook_proc_address(const Call& call) {
  const int status = call.make();
  void** found = call.pointer<void*>(1);
  if (status != 0 || !*found || this_thread.skips_hooks) return status;
  never_throwing([&] {
    const bool is_per_thread = call.arguments[3] & kPerThreadLookup;
    *found =
        hook_for(call.pointer<char>(0), static_cast<int>(call.uint32(2)), is_per_thread, *found);
  });
  return status;
}

}  // namespace

int dispatch(const Call& call) {
  if (call.hook.kind == Kind::get_proc_address) return hook_proc_address(call);
  ThisThread& thread = this_thread;
  if (thread.is_nested() || is_forked_child) return call.make();
  const ScopedFlag in_hook(thread.is_in_hook);
  Watcher* active = watcher.load(std::memory_order_acquire);
  if (!active && call.hook.kind == Kind::init) active = start();
  if (!active || !active->is_on()) return call.make();
  if (!thread.state) {
    thread.state = &active->add_thread();
    thread_local const ThreadEnd end;
  }
  ThreadState& state = *thread.state;
  // The thread shows its call first, so that either it sees the hold or the watcher sees the call.
  for (state.enter(call.hook); active->hold.is_on(); state.enter(call.hook)) {
    state.leave();
    active->hold.wait();
  }
  try {
    if (call.hook.kind != Kind::query) active->handle_call(state, call);
  } catch (const std::exception&) {
    active->give_up();  // out of memory; the program's call is still made below
  }
  if (!call.was_made) call.make();
  state.leave();
  return call.status;
}

__attribute__((noinline, cold)) void note_refused_launch(const Hook& hook, int status,
                                                         const Timing& timing) {
  never_throwing(
      [&] { watcher.load()->note_failure(hook, status, timing.function->kernel->name); });
}

}  // namespace inject

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT void* warpwatch_hook_for(const char* symbol, void* real) {
  if (!inject::this_thread.skips_hooks)
    inject::never_throwing([&] {
      real = *symbol == 'n' ? inject::nccl::hook_for(symbol, real) : inject::hook_for(symbol, real);
    });
  return real;
}

/// Under --blocks, the driver calls this as it starts, whether or not cuInit was hooked.
EXPORT int InitializeInjection() {
  using namespace inject;
  const bool was_hooked = this_thread.is_in_hook;
  const ScopedFlag in_hook(this_thread.is_in_hook), no_hooks(this_thread.skips_hooks);
  never_throwing([&] {
    if (Watcher* started = is_forked_child ? nullptr : start()) {
      started->note_driver_start(
          was_hooked, [] { return this_thread.state ? this_thread.state->block_slot : nullptr; });
    }
  });
  return 1;
}
