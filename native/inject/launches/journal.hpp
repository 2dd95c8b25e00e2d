// A thread's short launches that are not yet in its stream's queue. Nearly all launches of a loop
// that is bound by them are only noted here, and whoever next needs the queue moves them into it.
// Between two launches a framework empties the caches, so a note reads nothing but the journal.
#pragma once

#include <array>
#include <atomic>

#include "../driver/calls.hpp"
#include "code.hpp"

namespace inject {

struct Queue;

/// These are seconds of GPU work. No launch counts as less than the first.
inline constexpr float kShortestLaunch = 2e-6f, kAlwaysTimed = 2e-3f;

/// Journals keep what they have checked until its number here goes up. So whoever changes what
/// `Launches::open_journal` checks raises that number afterwards.
struct Changes {
  std::atomic<unsigned> to_streams{0}, to_functions{1};
};
inline Changes changes;

struct Journal {
  /// A function whose launches of one size are known to be short.
  struct Short {
    Handle code = nullptr;
    Timing* timing = nullptr;
    unsigned checked_at = 0, size_class = 0;
    float seconds = 0;
  };

  /// These are for its own thread only. `credit` is the seconds of GPU work that it may note.
  Handle stream = nullptr;
  float credit = 0;
  unsigned checked_at = 0, context_switches = 0;
  Queue* queue = nullptr;

  /// Of the launches since it was opened: their number, their seconds and the latest's grid.
  std::atomic<unsigned> written{0};
  std::atomic<float> seconds{0};
  std::atomic<unsigned> grid[3]{};
  /// These two are guarded by the queue's lock.
  unsigned taken = 0;
  float seconds_taken = 0;
  std::array<Timing*, 256> timings{};

  /// Null if the launch needs more than a note.
  const Short* admit(const Work& work) {
    if (work.stream != stream || checked_at != changes.to_streams.load(kRelaxed)) return nullptr;
    const Short& known = place_of(work);
    const bool is_fresh =
        known.checked_at == changes.to_functions.load(kRelaxed) + context_switches;
    const bool has_room = written.load(kRelaxed) < timings.size() && known.seconds < credit;
    return matches(known, work) && is_fresh && has_room ? &known : nullptr;
  }

  /// Only once the launch call has returned, so that any later event comes after the launch.
  void add(const Short& known, Grid launched) {
    const unsigned at = written.load(kRelaxed);
    timings[at] = known.timing;
    credit -= known.seconds;
    seconds.store(seconds.load(kRelaxed) + known.seconds, kRelaxed);
    grid[0].store(launched.x, kRelaxed);
    grid[1].store(launched.y, kRelaxed);
    grid[2].store(launched.z, kRelaxed);
    written.store(at + 1, std::memory_order_release);
  }

  /// `functions_at` is `changes.to_functions` from before the timing was checked.
  void remember(const Work& work, Timing& timing, float usual_seconds, unsigned functions_at) {
    Short* place = &place_of(work);
    if (!matches(*place, work)) *place = place[-1], --place;
    *place = {work.code, &timing, functions_at + context_switches, size_class_of(work.grid),
              usual_seconds};
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  static bool matches(const Short& known, const Work& work) {
    return known.code == work.code && known.size_class == size_class_of(work.grid);
  }

  /// Each has two places in one line of the cache. This is the first if it is there, or the second.
  Short& place_of(const Work& work) {
    const std::uintptr_t key =
        reinterpret_cast<std::uintptr_t>(work.code) + size_class_of(work.grid);
    Short* pair = &shorts_[(key * 0x9E3779B97F4A7C15 >> 56) * 2];
    return pair[!matches(*pair, work)];
  }

  alignas(64) std::array<Short, 512> shorts_{};
};

}  // namespace inject
