// Marks each launch in its stream, on the thread that makes it.
//
// A plain event after a launch costs under 1 us, and tells which kernel is in flight. A pair that
// keeps time costs 5 us, so short kernels get one only now and then.
#pragma once

#include "context.hpp"
#include "patcher.hpp"

namespace inject {

class Launches {
 public:
  Launches(Contexts& contexts, Ledger& ledger, Patcher& patcher)
      : contexts_(contexts), ledger_(ledger), patcher_(patcher) {}

  void before(const ApiCall& call);
  /// Whether this was the program's first launch.
  bool after(const ApiCall& call);

  /// The next kernel may have to wait for something other than the kernel before it.
  void note_stream_work() { last_stream_ = nullptr; }
  /// Their handles may now come to mean other code. With no `unloaded`, any may.
  void forget_functions(Handle unloaded);
  void forget_module(Handle context, Handle module);
  bool is_captured(Handle stream) const;

  Context& context_of(Handle handle);

  /// What this thread is launching, or launched last.
  static const Kernel* kernel_of_this_thread();
  /// None outside a launch that we follow; null in one that counts no blocks.
  static std::optional<void*> slot_of_this_thread();

  std::atomic<bool> program_captures{false};

 private:
  std::shared_ptr<Function> function_of(Context&, const LaunchCall&, const ApiCall&);
  void* ready_counter(Context&, Queue&, Launch&, const LaunchCall&);
  Handle record_event(Context& context, bool timed, Handle stream);

  Contexts& contexts_;
  Ledger& ledger_;
  Patcher& patcher_;
  Count last_id_ = 0;
  std::atomic<Handle> last_stream_{nullptr};
};

}  // namespace inject
