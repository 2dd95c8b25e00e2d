// What we keep in one of the program's CUDA contexts.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <warpwatch/detail/block_lines.hpp>

#include "block_counter.hpp"
#include "code.hpp"

namespace inject {

struct Launch {
  enum class Stage { preparing, launching, submitted };
  /// Each stage publishes the fields that the launching thread wrote before it.
  std::atomic<Stage> stage{Stage::preparing};

  Count id = 0;
  std::shared_ptr<Function> function;
  Grid grid;
  /// Events. There is no start where only the launch before it can hold it up.
  Handle start = nullptr, end = nullptr;
  bool timed = false, accepted = false;
  BlockCounter* counter = nullptr;
  const char* why_no_count = nullptr;
  bool fits_at_once = false;

  /// The poller's own.
  std::optional<double> seen_running_at;
  double credited_seconds = 0;
  std::unique_ptr<warpwatch::detail::BlockLines> block_lines;
};

/// A stream's launches, oldest first.
struct Queue {
  std::deque<Launch> launches;
  std::unique_ptr<BlockCounter> counter;
};

struct Context {
  Handle handle = nullptr;
  int multiprocessors = 0;
  /// A sticky error has ended its work.
  bool poisoned = false;
  std::atomic<bool> destroyed{false};
  std::unordered_map<Handle, Queue> queues;
  std::unordered_map<Handle, std::shared_ptr<Function>> functions;
  std::unordered_map<Handle, std::shared_ptr<Module>> modules;
  /// Plain ones, and ones that keep time.
  std::vector<Handle> spare_events[2];
  std::vector<std::unique_ptr<BlockCounter>> spare_counters;
  int counters = 0;

  std::atomic<int> in_flight{0};
  /// The rest is the patcher's, under its lock.
  bool has_patch = false;
  std::vector<std::shared_ptr<Module>> patched;
  double no_wait_before = 0;
};

/// The lock guards the containers. It is never held across a driver call, any of which can block.
struct Contexts {
  std::mutex mutex;
  std::unordered_map<Handle, Context*> by_handle;
  /// Destroyed ones stay, since threads remember the one that they used last.
  std::deque<Context> all;
};

}  // namespace inject
