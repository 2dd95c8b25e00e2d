// The launches in flight in each of the program's CUDA contexts and streams.
#pragma once

#include <deque>
#include <optional>
#include <thread>
#include <unordered_map>
#include <warpwatch/detail/log/block_lines.hpp>

#include "../blocks/block_counter.hpp"
#include "code.hpp"
#include "collectives.hpp"
#include "journal.hpp"

namespace inject {

/// What a stream must wait for before its next launch. Of several, the last in this list counts.
enum class Wait : unsigned char { nothing, stream, unseen };

/// Launches that follow each other in a stream, with no event of ours between them.
struct Batch {
  Count id = 0;
  /// These fields are guarded by the queue's lock. A sealed batch takes no more launches.
  std::vector<Timing*> launches;
  Grid grid;
  const char* why_no_count = nullptr;
  BlockCounter* counter = nullptr;
  bool is_sealed = false, is_timed = false, is_timed_for_record = false;
  /// The batch is known to be running only once its `start` event has completed.
  bool awaits_start = false;
  Wait wait = Wait::nothing;

  std::atomic<Handle> start{nullptr}, end{nullptr};
  /// Launch calls that have not returned. The batch is kept until there are none.
  std::atomic<int> in_call{0};

  /// The fields below are for the poller only.
  std::optional<double> seen_waiting_at, seen_running_at;
  double credited_seconds = 0;
  std::unique_ptr<warpwatch::detail::BlockLines> block_lines;
};

/// A stream's launches that are not known to have ended, oldest first.
struct Queue {
  Handle stream = nullptr;
  /// Whether the poller may query the stream: not a per-thread default stream, or a destroyed one.
  std::atomic<bool> can_query{false};
  /// The id of the last batch that the program has synchronized with.
  std::atomic<Count> waited_for{0};
  /// Launches are slower than expected, so each gets an event.
  std::atomic<bool> is_behind{false};
  /// The ids of the last batches that the poller has seen running, and seen to end.
  std::atomic<Count> begun_through{0}, ended_through{0};
  /// That of its latest launch. See CollectiveHint.
  std::atomic<Count> series{0};

  std::atomic<Wait> next_wait{Wait::nothing};

  SpinLock lock;  // guards the rest, and changes to `next_wait`
  std::vector<Journal*> journals;
  std::deque<Batch> batches;
  /// Launches from journals, which the poller has yet to add to their kernels' counts.
  std::vector<Timing*> uncounted;
  /// Seconds of expected GPU work until the next event, and until the next timed launch.
  float until_event = 0, until_timing = 0;
  std::unique_ptr<BlockCounter> counter;
  /// The seconds that the latest batches took, of those that the record of NCCL's calls had timed.
  std::deque<std::pair<Count, float>> timed_collectives;
};

struct Context {
  Handle handle = nullptr;
  unsigned long long id = 0;
  int device = 0, multiprocessors = 0;
  bool has_sticky_error = false;
  std::unordered_map<Handle, Queue> queues;
  std::unordered_map<Handle, Function*> functions;
  std::unordered_map<Handle, Module*> modules;
  Function copies;
  /// Index 0 has events without timing, and index 1 those with it.
  std::vector<Handle> spare_events[2];
  std::vector<std::unique_ptr<BlockCounter>> spare_counters;
  int counters = 0;

  /// Launches in flight. It is kept only under --blocks.
  std::atomic<int> in_flight{0};
  /// The fields below are guarded by the patcher's lock.
  bool has_patch = false;
  std::vector<Module*> patched;
  double no_wait_before = 0;
};

/// The lock guards the containers. It is never held across a driver call, any of which can block.
struct Contexts {
  std::mutex mutex;
  /// By id, which unlike a handle is never used again.
  std::unordered_map<unsigned long long, Context*> live;
  /// Destroyed contexts stay here, since each thread caches a pointer to its latest.
  std::deque<Context> all;
  std::atomic<Count> last_batch{0};
  /// Graph captures under way. Querying a stream could invalidate one.
  std::atomic<int> open_captures{0};
  CollectiveLaunches collective_launches;

  /// Seals the queue's last batch, and adds one. The caller holds the queue's lock.
  Batch& begin_batch(Queue& queue) {
    if (!queue.batches.empty()) queue.batches.back().is_sealed = true;
    Batch& fresh = queue.batches.emplace_back();
    fresh.id = ++last_batch;
    return fresh;
  }

  /// Moves the launches from the queue's journals into it. The caller holds its lock.
  void catch_up(Queue& queue) {
    for (Journal* journal : queue.journals) {
      const unsigned written = journal->written.load(std::memory_order_acquire);
      if (journal->taken == written) continue;
      const bool is_open = !queue.batches.empty() && !queue.batches.back().is_sealed;
      Batch& batch = is_open ? queue.batches.back() : begin_batch(queue);
      const auto first = journal->timings.begin() + std::exchange(journal->taken, written);
      for (std::vector<Timing*>* list : {&batch.launches, &queue.uncounted})
        list->insert(list->end(), first, journal->timings.begin() + written);
      batch.grid = {journal->grid[0], journal->grid[1], journal->grid[2]};
      batch.why_no_count = "off";
      const float so_far = journal->seconds;
      const float seconds = so_far - std::exchange(journal->seconds_taken, so_far);
      queue.until_event -= seconds;
      queue.until_timing -= seconds;
    }
  }
};

}  // namespace inject
