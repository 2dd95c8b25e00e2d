// Records each launch for its stream's queue, on the thread that makes it. A launch takes 3 µs, an
// event after it nearly 1, and a pair of timing events 5. So short launches are only listed, with
// an event after each half millisecond of their work, and are timed now and then. For those with no
// event after them yet, the poller queries the stream.
#pragma once

#include <warpwatch/detail/process/system.hpp>

#include "../driver/hold.hpp"
#include "functions.hpp"
#include "patcher.hpp"
#include "threads.hpp"

namespace inject {

class Launches {
 public:
  Launches(Contexts& contexts, GpuStats& stats, Functions& functions, Patcher& patcher,
           const Hold& hold)
      : contexts_(contexts), stats_(stats), functions_(functions), patcher_(patcher), hold_(hold) {}

  /// Makes a launch or copy call. `kernel` is set to what it launches.
  int submit(ThreadState& thread, const Call& call, const Work& work, Kernel*& kernel);

  /// Makes a call that synchronizes `stream`, or the whole context if that is null.
  int wait(ThreadState& thread, const Call& call, Handle stream);
  /// The stream's next launch may have to wait, so it gets an event that shows when it begins.
  void note_stream_wait(ThreadState& thread, Handle stream, Wait wait);
  /// Records an event after the stream's launches, for when the poller cannot query the stream.
  void mark_stream_end(ThreadState& thread, Handle stream);

  /// The thread's current context, or null.
  Context* context_of(ThreadState& thread);
  /// The program has got hold of this context.
  void note_context(Handle context);

  /// No journal is opened again.
  std::atomic<bool> is_closed{false};

 private:
  struct Plan {
    bool is_timed = false, is_timed_for_record = false, has_start = false, has_end = false;
    bool opens_journal = false;
  };

  Batch& add_to_batch(ThreadState& thread, Queue& queue, Timing& timing, const Work& work,
                      const char* why_no_count, Plan& plan);
  void detach_journal(Journal& journal);
  void renew_journal(Journal& journal, Queue& queue);
  void open_journal(ThreadState& thread, const Work& work, Timing& timing, unsigned generation);
  Count seal(Queue& queue);
  Function& function_of(ThreadState& thread, Context& context, const Work& work);
  Queue& queue_of(ThreadState& thread, Context& context, Handle stream);
  bool is_captured(Handle stream) const;
  void set_apart(Context& context, Queue& queue, bool is_collective);
  void mark_end(Context& context, Queue& queue);
  void* prepare_counter(Context&, Queue&, Batch&, const Work&);
  Handle record_event(Context& context, bool timed, Handle stream);

  Contexts& contexts_;
  GpuStats& stats_;
  Functions& functions_;
  Patcher& patcher_;
  const Hold& hold_;
  std::atomic<Handle> first_context_{nullptr};
  std::atomic<bool> has_several_contexts_{false};
  /// Where a kernel runs inside its launch call, it must be in the queue before that call.
  const bool launches_block_ =
      !warpwatch::detail::system::environment("CUDA_LAUNCH_BLOCKING").empty();
};

}  // namespace inject
