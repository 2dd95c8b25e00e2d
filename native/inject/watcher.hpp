// Owns the library's state in one process, and handles each hooked driver call.
#pragma once

#include "driver/hold.hpp"
#include "launches/launches.hpp"
#include "launches/poller.hpp"
#include "memory/memory.hpp"

namespace inject {

class Watcher {
 public:
  Watcher();

  /// False if there is no wrapper to report to, or the driver is too old.
  bool is_on() const { return is_on_; }
  /// Makes the program's call, and records what it did.
  void handle_call(ThreadState& thread, const Call& call);
  void note_failure(const Hook& hook, int status, const std::string& subject);

  /// Called while the driver starts, the only time when the Sanitizer API takes a subscriber.
  void note_driver_start(bool was_hooked, void* (*block_slot)());
  ThreadState& add_thread() { return threads_.add(); }
  void remove_thread(ThreadState& thread);

  /// Polls and reports until the process exits.
  void keep_watch();
  /// Sends the last report. It must run before CUDA's exit handlers, which destroy our events.
  void report_exit(int code);
  /// Stops watching. It takes no lock, and sends no last report.
  void give_up() { has_given_up_ = true, launches_.is_closed = true, ++changes.to_streams; }

  /// Called at the first launch, to register an exit handler later than CUDA registers its own.
  std::function<void()> on_first_launch;
  Hold hold;

 private:
  int make(ThreadState& thread, const Call& call, std::string& subject);
  int launch(ThreadState& thread, const Call& call, std::string& subject);
  int copy(ThreadState& thread, const Call& call);
  int instantiate_graph(ThreadState& thread, const Call& call);
  int end_stream(ThreadState& thread, const Call& call);
  int end_context(const Call& call);
  void hold_for_debugger();
  void report();

  const std::string dir_;
  WrapperSocket socket_;
  SanitizerApi sanitizer_;
  GpuStats stats_;
  Contexts contexts_;
  Threads threads_;
  TickMarks marks_;
  GpuMemory memory_;
  Patcher patcher_;
  Poller poller_{contexts_, stats_, socket_, patcher_};
  Functions functions_{contexts_, stats_, patcher_.is_on()};
  Launches launches_{contexts_, stats_, functions_, patcher_, hold};
  bool is_on_ = false;
  std::atomic<bool> has_launched_{false}, has_given_up_{false}, has_reported_exit_{false};
  std::atomic<int> exit_code_{kNone};
  std::mutex reporting_;
};

}  // namespace inject
