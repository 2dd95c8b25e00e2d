// Decides which polls become lines of the log.
#pragma once

#include <algorithm>

#include "../types.hpp"
#include "protocol.hpp"

WARPWATCH_DETAIL_BEGIN

inline double poll_seconds_of(const Options& options) {
  return std::min(0.5, std::max(0.001, options.poll_seconds));
}

class SampleThrottle {
 public:
  explicit SampleThrottle(double poll_seconds)
      : heartbeat_seconds_(std::min(kHeartbeatSeconds, kLatestHeartbeatSeconds - poll_seconds)) {}

  /// It lets through about 110,000 lines, or 5 MB, in a day.
  bool is_due(double t, Count done) {
    const double gap = t - written_at_;
    const bool changed = done != written_ && (t < kEveryChangeSeconds || gap >= t / kSamplesAnAge);
    if (!changed && gap < heartbeat_seconds_) return false;
    written_at_ = t;
    written_ = done;
    return true;
  }

 private:
  const double heartbeat_seconds_;

  double written_at_ = 0;
  Count written_ = 0;
};

WARPWATCH_DETAIL_END
