// Finds out which launches have ended and which are running. It makes only calls that cannot block.
#pragma once

#include "context.hpp"

namespace inject {

class Poller {
 public:
  Poller(Contexts& contexts, Ledger& ledger, Channel& channel);

  /// Whether any launch is in flight. It passes if another thread is polling.
  bool poll();
  /// Polls, and then keeps others from it, while a context and its events may be destroyed.
  void hold();
  void release() { polling_.unlock(); }

  /// As of the last poll, longest first.
  std::vector<JsonLine> running();

 private:
  struct Round {
    double now, window, worked_seconds = 0;
    std::vector<std::pair<double, JsonLine>> running = {};
  };

  bool poll_all();
  void poll_queue(Context&, Queue&, Round&);
  void retire(Launch&, Round&);
  void watch(Launch&, Round&);
  void tell_of_blocks(Launch&, double age, const char* outcome);

  Contexts& contexts_;
  Ledger& ledger_;
  Channel& channel_;
  std::recursive_mutex polling_;  // exit() can be called by a thread that holds it
  std::mutex running_mutex_;
  double polled_at_, uncredited_seconds_ = 0;
  std::vector<JsonLine> running_;
};

}  // namespace inject
