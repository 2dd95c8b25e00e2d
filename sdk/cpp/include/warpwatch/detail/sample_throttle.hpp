// Decides which polls become lines of the log.
#pragma once

#include <algorithm>

#include "../types.hpp"

namespace warpwatch::detail {

inline double poll_seconds_of(const Options& options) {
  return std::min(0.5, std::max(0.001, options.poll_seconds));
}

class SamplePace {
 public:
  explicit SamplePace(double poll_seconds)
      : heartbeat_seconds_(std::min(0.9, 0.95 - poll_seconds)) {}

  /// Changes are written at every poll for a minute, then 1/3600 of the run's age apart. With
  /// the heartbeat that is about 110,000 lines, or 5 MB, in a day.
  bool is_due(double t, Count done) {
    const double gap = t - written_at_;
    const bool changed = done != written_ && (t < 60 || gap >= t / 3600);
    if (!changed && gap < heartbeat_seconds_) return false;
    written_at_ = t;
    written_ = done;
    return true;
  }

 private:
  // Short of a second, so that a late poll still keeps the promise of one a second.
  const double heartbeat_seconds_;

  double written_at_ = 0;
  Count written_ = 0;
};

}  // namespace warpwatch::detail
