// The calls that look alike and follow one that looks alike: most often, one point in each step.
// Finding a call's line or timing it takes microseconds, so that is done for a few of each pattern.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "operation.hpp"

namespace inject::nccl {

/// A line of Python. Its number is 0 if it is unknown.
struct Place {
  std::string file, function;
  int line = 0;
};

class Pattern {
 public:
  /// How long a call took on the GPU. The rank that arrives last takes least.
  struct Timed {
    Count number;
    float seconds;
  };
  std::deque<Timed> timed;

  void note_call(double now) {
    const double gap = now - std::exchange(called_at_, now);
    if (++calls_ > 1) gap_ += (gap - gap_) / static_cast<double>(std::min<Count>(calls_ - 1, 64));
  }

  double calls_a_second() const { return gap_ > 0 ? 1 / gap_ : 0; }
  double called_at() const { return called_at_; }

  /// Ranks choose the same calls without a word: each stride's choice includes the next one's.
  bool should_time(Count number) const {
    if (calls_ < kCallsToRecur) return false;
    const auto calls = static_cast<Count>(std::min(kTimedSeconds * calls_a_second(), 1e9));
    const Count stride = calls == 0 ? 1 : Count{2} << (63 - __builtin_clzll(calls));
    return (mixed(0, number) & (stride - 1)) == 0;
  }

  void note_time(Count number, float seconds) {
    if (timed.size() == kMostTimed) timed.pop_front();
    timed.push_back({number, seconds});
  }

  bool wants_place() {
    if (calls_ >= kCallsToRecur && called_at_ - asked_at_ < kPlaceSeconds) return false;
    asked_at_ = called_at_;
    return true;
  }

  void note_place(Count number, const Place& place) {
    has_several_places_ |= place_.line && (place.line != place_.line || place.file != place_.file);
    place_ = place;
    placed_number_ = number;
  }

  /// Null if it is unknown, or if the pattern's calls come from several lines.
  const Place* place_of(Count number) const {
    return place_.line && (number == placed_number_ || !has_several_places_) ? &place_ : nullptr;
  }

 private:
  static constexpr Count kCallsToRecur = 4;
  static constexpr double kTimedSeconds = 0.2, kPlaceSeconds = 0.5;
  static constexpr std::size_t kMostTimed = 32;

  Count calls_ = 0, placed_number_ = 0;
  double called_at_ = 0, asked_at_ = 0, gap_ = 0;
  Place place_;
  bool has_several_places_ = false;
};

}  // namespace inject::nccl
