// The state of each program thread that calls the driver.
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "../report/ticks.hpp"
#include "context.hpp"

namespace inject {

struct ThreadState {
  /// Zero once the thread has ended.
  std::atomic<pthread_t> owner{};
  /// The call that the thread is in, and how many it has made. The watcher reads these.
  std::atomic<const Hook*> call{nullptr};
  std::atomic<unsigned> calls{0}, queries{0};
  /// What its latest copy amounts to.
  std::atomic<HostCall> copy{HostCall::none};
  /// How often it has waited for the GPU. A copy to the host and the wait after it are one.
  std::atomic<unsigned> waits{0};
  unsigned fetched_in_call = 0;

  Journal journal;

  /// A cache of what the thread used last, so that a launch takes no shared lock.
  Context* context = nullptr;
  Queue* queue = nullptr;
  struct Known {
    Handle code;
    unsigned generation;
    Function* function;
  };
  std::array<Known, 512> functions{};

  bool uses_per_thread_stream = false;
  /// The patch's argument, set during a launch that counts its blocks.
  void* block_slot = nullptr;
  std::minstd_rand random;

  void enter(const Hook& hook) { enter(hook, hook.kind == Kind::query ? queries : calls); }
  void enter(const Hook& hook, std::atomic<unsigned>& made) {
    made.store(made.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    call.store(&hook, std::memory_order_release);  // the watcher reads the hook, which may be new
    // Only the compiler is fenced. The watcher sleeps before it reads, which outlasts any store.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  void leave() { call.store(nullptr, std::memory_order_relaxed); }

  void note_wait(bool is_copy) {
    const unsigned call_number = calls.load(std::memory_order_relaxed);
    if (is_copy || call_number != fetched_in_call + 1)
      waits.store(waits.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    if (is_copy) fetched_in_call = call_number;
  }

  HostCall doing() const {
    const Hook* hook = call;
    switch (hook ? hook->kind : Kind::plain) {
      case Kind::launch:
      case Kind::configured_launch:
      case Kind::graph_launch:
        return HostCall::launch;
      case Kind::sync_context:
      case Kind::sync_stream:
      case Kind::sync_event:
        return HostCall::wait;
      case Kind::copy:
      case Kind::copy_2d:
      case Kind::copy_3d:
      case Kind::copy_batch:
        return copy;
      default:
        return HostCall::none;
    }
  }

  Known& known(Handle code) {
    return functions[reinterpret_cast<std::uintptr_t>(code) * 0x9E3779B97F4A7C15 >> 55];
  }

  /// Drops the cache, when the thread switches to another context.
  void forget_handles() {
    queue = nullptr;
    journal.credit = 0;
    ++journal.context_switches;
  }
};

/// Where the calling thread's state is, if its journal is open. It may hold another thread's. In a
/// library that is loaded late, a thread's own variables take longer to find than a note does.
inline std::atomic<ThreadState*>& place_of_thread(pthread_t thread) {
  static std::array<std::atomic<ThreadState*>, 64> places;
  return places[(std::uintptr_t)thread * 0x9E3779B97F4A7C15 >> 58];
}

class Threads {
 public:
  /// Registers the calling thread. It reuses the state of a thread that has ended, if there is one.
  ThreadState& add() {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto is_free = [](const Entry& entry) { return entry.id == 0; };
    const auto found = std::find_if(entries_.begin(), entries_.end(), is_free);
    Entry& entry = found == entries_.end() ? entries_.emplace_back() : *found;
    entry.id = static_cast<Count>(syscall(SYS_gettid));
    entry.seen_calls = entry.state.calls, entry.seen_queries = entry.state.queries;
    entry.handle = static_cast<Count>(pthread_self());
    entry.recent_calls = 0;
    entry.called_at = entry.queried_at = kNever;
    return entry.state;
  }

  void remove(const ThreadState& state) {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (Entry& entry : entries_) {
      if (&entry.state == &state) entry.id = 0;
    }
    has_any_ended_ = true;
  }

  bool is_any_in_a_call() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return std::any_of(entries_.begin(), entries_.end(),
                       [](const Entry& entry) { return entry.state.call != nullptr; });
  }

  HostCall doing() {
    const std::lock_guard<std::mutex> lock(mutex_);
    HostCall found = HostCall::none;
    for (const Entry& entry : entries_) found = std::max(found, entry.state.doing());
    return found;
  }

  /// Adds the threads that are still in the same call as at the last report, and those that have
  /// ever begun one, the latest first.
  void add_to(JsonLine& report, double now) {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::vector<JsonLine> waiting;
    std::vector<const Entry*> callers;
    Count waits = 0;
    for (Entry& entry : entries_) {
      const unsigned so_far = entry.state.waits;
      waits += so_far - std::exchange(entry.seen_waits, so_far);
      if (entry.id == 0) continue;
      const Hook* call = entry.state.call;
      const unsigned calls = entry.state.calls, queries = entry.state.queries;
      entry.recent_calls = kCallsKept * entry.recent_calls + (calls - entry.seen_calls);
      const bool has_called = std::exchange(entry.seen_calls, calls) != calls;
      const bool has_queried = std::exchange(entry.seen_queries, queries) != queries;
      if (has_called) entry.called_at = now;
      if (has_queried) entry.queried_at = now;
      if (has_called || has_queried || !call) {
        entry.since = now;
      } else if (waiting.size() < kMaxListed) {
        waiting.push_back(JsonLine()
                              .count("thread", entry.id)
                              .text("call", call->name())
                              .seconds("age", now - entry.since));
      }
      callers.push_back(&entry);
    }
    report.objects("waiting", waiting)
        .count("waits", waits)
        .counts("busiest", busiest_of(callers))
        .flag("listsEveryCaller", !has_any_ended_ && callers.size() <= kMaxListed)
        .objects("calling", latest_of(std::move(callers), now));
  }

 private:
  static constexpr std::size_t kMaxListed = 64, kMaxBusiest = 4;
  /// The share of a thread's calls that still counts one report later.
  static constexpr double kCallsKept = 0.95;
  static constexpr double kLatelySeconds = 10, kNever = -kLatelySeconds;

  struct Entry {
    /// Linux's, and the C library's, by which Python knows it.
    Count id = 0, handle = 0;
    ThreadState state;
    unsigned seen_calls = 0, seen_queries = 0, seen_waits = 0;
    double recent_calls = 0, since = 0, called_at = kNever, queried_at = kNever;

    double used_at() const { return std::max(called_at, queried_at); }
  };

  static std::vector<Count> busiest_of(std::vector<const Entry*> callers) {
    std::sort(callers.begin(), callers.end(),
              [](const Entry* a, const Entry* b) { return a->recent_calls > b->recent_calls; });
    std::vector<Count> handles;
    for (const Entry* entry : callers) {
      if (handles.size() < kMaxBusiest) handles.push_back(entry->handle);
    }
    return handles;
  }

  static std::vector<JsonLine> latest_of(std::vector<const Entry*> callers, double now) {
    std::sort(callers.begin(), callers.end(),
              [](const Entry* a, const Entry* b) { return a->used_at() > b->used_at(); });
    callers.resize(std::min(callers.size(), kMaxListed));
    std::vector<JsonLine> lines;
    for (const Entry* entry : callers) {
      lines.push_back(JsonLine()
                          .count("thread", entry->id)
                          .seconds("age", now - entry->used_at())
                          .flag("onlyQueries", now - entry->called_at >= kLatelySeconds));
    }
    return lines;
  }

  std::mutex mutex_;
  std::deque<Entry> entries_;
  bool has_any_ended_ = false;
};

}  // namespace inject
