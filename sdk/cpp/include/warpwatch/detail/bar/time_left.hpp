// The bar's estimate of the time left, from the count's recent rate.
#pragma once

#include <algorithm>
#include <deque>

#include "../../types.hpp"
#include "../protocol.hpp"

WARPWATCH_DETAIL_BEGIN

/// The wait for the first change is left out, and so is that change, which may be a resumed count.
class TimeLeft {
 public:
  void observe(double t, Count done) {
    if (!changes_.empty() && done <= changes_.back().done) return;
    changes_.push_back({t, done});
    if (++seen_ <= kYoungChanges) drop_start_up();
    while (changes_.size() > 3 && t - changes_[1].t > kWindowSeconds) changes_.pop_front();
  }

  /// 0 if there are too few changes to go by, or the count has been still much longer than usual.
  double seconds(double t, Count total) const {
    if (changes_.size() < 3 || changes_.back().done >= total) return 0;
    const Change first = changes_[1], last = changes_.back();
    const double span = last.t - first.t, still = t - last.t;
    if (span < 0.5 || still > 3 + 3 * span / static_cast<double>(changes_.size() - 2)) return 0;
    const double left = static_cast<double>(total - last.done) * span / gain(first, last) - still;
    return left < 1e8 ? left : 0;
  }

 private:
  static constexpr double kWindowSeconds = 30;
  /// One of a run's first steps is its start-up if it is this unlike those after it.
  static constexpr Count kYoungChanges = 12;
  static constexpr double kSlower = 2.5, kFaster = 10, kShortestSlowSeconds = 0.3;

  struct Change {
    double t;
    Count done;
  };

  static double gain(Change from, Change to) { return static_cast<double>(to.done - from.done); }

  /// Steps that compile are slow, and those that skip to a checkpoint are fast.
  void drop_start_up() {
    const Change last = changes_.back();
    for (std::size_t later = 1; later + 2 < changes_.size(); ++later) {
      const std::size_t at = changes_.size() - 1 - later;
      const Change before = changes_[at - 1], change = changes_[at];
      const double seconds = change.t - before.t;
      const double usual = gain(before, change) * (last.t - change.t) / gain(change, last);
      const bool is_fast = seconds * kFaster < usual && later > 1;
      if (is_fast || seconds > (std::max)(kShortestSlowSeconds, kSlower * usual)) {
        changes_.erase(changes_.begin(), changes_.begin() + static_cast<std::ptrdiff_t>(at - 1));
        return;
      }
    }
  }

  std::deque<Change> changes_;
  Count seen_ = 0;
};

WARPWATCH_DETAIL_END
