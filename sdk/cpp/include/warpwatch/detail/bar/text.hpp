// The text of the bar on stderr.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>

#include "../../types.hpp"
#include "../protocol.hpp"
#include "time_left.hpp"

WARPWATCH_DETAIL_BEGIN

struct BarStatus {
  const char* state = "running";
  bool ended = false;
  double t = 0;
  std::optional<Count> done;
  Total total;
  std::string phase, pause;
  double still_seconds = 0;
  std::string values = {};

  /// Rounded down, and 100 only once the run has ended with all its work done.
  std::optional<int> percent() const {
    if (!done || !total) return std::nullopt;
    if (*done >= *total) return ended ? 100 : 99;
    const long double share = static_cast<long double>(*done) * 100 / *total;
    return share < 99 ? static_cast<int>(share) : 99;
  }
};

class BarText {
 public:
  BarText(std::string_view name, std::string_view unit)
      : name_(printable(name)), unit_(unit.empty() ? "" : ' ' + printable(unit)) {}

  void observe(const BarStatus& now) {
    if (now.done) time_left_.observe(now.t, *now.done);
  }

  std::string line(const BarStatus& now) const {
    std::string text = name_ + (now.phase.empty() ? "" : " (" + printable(now.phase) + ')');
    text += std::string(": ") + now.state;
    if (const auto percent = now.percent()) text += ", " + std::to_string(*percent) + '%';
    if (now.done) {
      text += ", " + grouped(*now.done) + (now.total ? " of " + grouped(*now.total) : "") + unit_;
    }
    text += printable(now.values) + ", " + duration(now.t) + " elapsed";
    if (now.ended) return text;
    if (!now.pause.empty()) return text + ", paused for " + printable(now.pause);
    if (const double left = now.total ? time_left_.seconds(now.t, *now.total) : 0; left > 0) {
      return text + ", " + duration(std::ceil(left)) + " left";
    }
    const bool is_still = now.done && now.still_seconds > kBarStillSeconds;
    return is_still ? text + ", no progress for " + duration(now.still_seconds) : text;
  }

  static std::string bar(const BarStatus& now) {
    if (!now.percent()) return "";
    const auto filled = static_cast<std::size_t>(*now.percent() / 10);
    return '[' + std::string(filled, '#') + std::string(10 - filled, '.') + "] ";
  }

 private:
  // Replaces control codes, which drive terminals, and Unicode marks that reorder text.
  static std::string printable(std::string_view text) {
    std::string out;
    for (std::size_t at = 0; at < text.size() && out.size() < 60;) {
      const std::size_t from = at;
      unsigned long bytes = static_cast<unsigned char>(text[at]);  // the character's UTF-8
      while (++at < text.size() && (text[at] & 0xC0) == 0x80 && bytes >= 0xC0 && at - from < 4) {
        bytes = bytes << 8 | static_cast<unsigned char>(text[at]);
      }
      const auto within = [&](unsigned long low, unsigned long high) {
        return bytes >= low && bytes <= high;
      };
      const bool is_control = bytes < 0x20 || within(0x7F, 0xFF) || within(0xC280, 0xC29F);
      const bool is_mark = bytes == 0xD89C || within(0xE2808E, 0xE2808F) ||
                           within(0xE280A8, 0xE280AE) || within(0xE281A6, 0xE281A9);
      out += is_control || is_mark ? "?" : text.substr(from, at - from);
    }
    return out;
  }

  static std::string grouped(Count count) {
    std::string digits = std::to_string(count);
    for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
    return digits;
  }

  static std::string duration(double seconds) {
    const auto whole = static_cast<unsigned>(seconds);
    char text[32];
    if (whole < 3600) {
      std::snprintf(text, sizeof text, "%u:%02u", whole / 60, whole % 60);
    } else {
      std::snprintf(text, sizeof text, "%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
    }
    return text;
  }

  const std::string name_, unit_;
  TimeLeft time_left_;
};

WARPWATCH_DETAIL_END
