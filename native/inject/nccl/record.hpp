// This process's NCCL calls, from when each is made until the GPU has finished it.
#pragma once

#include <optional>

#include "../launches/context.hpp"
#include "graphs.hpp"
#include "nccl_layouts.hpp"

namespace inject::nccl {

/// NCCL calls some of its own functions through ours, and those calls are not the program's.
template <class Make>
int inside_nccl(Make make) {
  collective_hint.is_in_call = true;
  const int status = make();
  collective_hint.is_in_call = false;
  return status;
}

class Record {
 public:
  /// A signal handler may call exit() on a thread that holds it, and the last report must not wait.
  class Mutex {
   public:
    static inline thread_local bool is_held_here = false;
    void lock() { is_held_here = true, mutex_.lock(); }
    void unlock() { mutex_.unlock(), is_held_here = false; }

   private:
    std::mutex mutex_;
  };

  using Submitted = std::shared_ptr<Submission>;

  /// Until then nothing follows launches, and a call counts as completed once it returns.
  void follow(Contexts& contexts) { contexts_ = &contexts; }

  std::shared_ptr<Communicator> add_communicator(Count id, int rank, int size);
  /// A null handle is one that NCCL's own thread has yet to give.
  void name(const std::shared_ptr<Communicator>& communicator, Handle handle);
  /// Null if it was made in a way that is not followed. NCCL is asked the size of a split one.
  std::shared_ptr<Communicator> find(Handle handle, const Queries& queries = {});
  void close(Handle handle);
  bool is_making_a_communicator() const { return making_.load(std::memory_order_relaxed) > 0; }

  /// Call this just before NCCL gets the requests, and `settle` just after. Null if none counts.
  Submitted submit(std::vector<Request> requests);
  Submitted replay(Handle graph, Handle stream);
  void settle(const Submitted& submission, bool is_in_progress);
  /// NCCL has said that its own thread is done with this communicator's calls.
  void settle_all_of(Handle handle);

  void copy_graph(Handle from, Handle to, bool replaces);
  void forget_graph(Handle graph);

  /// Call it after each poll of the launches.
  void poll(double now);
  /// Nothing if no report is due.
  std::optional<JsonLine> report(double now, bool is_last);

 private:
  Submitted add(std::vector<Request> requests, bool is_graph);
  void keep_captured(std::vector<Request>& requests);
  void find_launches(Submission& submission);
  void complete(Submission& submission);
  void ask_for_places();
  void take_places();

  std::atomic<Contexts*> contexts_{nullptr};
  std::atomic<int> making_{0}, in_progress_{0};
  std::atomic<bool> is_used_{false};

  Mutex mutex_;  // guards the rest, and every communicator and submission
  std::deque<std::shared_ptr<Communicator>> communicators_;
  std::unordered_map<Handle, std::shared_ptr<Communicator>> by_handle_;
  std::vector<std::shared_ptr<Communicator>> unnamed_;
  Graphs graphs_;
  std::vector<Submitted> pending_;
  std::size_t pending_requests_ = 0;
  /// Past its bound the record stops for good, since counts with a gap would accuse this rank.
  bool is_overrun_ = false;

  std::vector<Request> unplaced_;
  bool awaits_python_ = false;
  double may_ask_at_ = 0;

  bool has_changed_ = false, has_news_ = false, was_reported_still_ = true;
  double changed_at_ = 0, reported_at_ = 0;
};

/// Never destroyed: calls still come while the process exits.
Record& record();

}  // namespace inject::nccl
