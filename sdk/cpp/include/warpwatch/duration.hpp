#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <type_traits>

#include "detail/namespace.hpp"

WARPWATCH_BEGIN

/// A length of time: seconds, a std::chrono duration, or text such as "90s", "10m" or "1h30m".
class Duration {
 public:
  Duration() = default;
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Duration(Number seconds) : is_set_(true), seconds_(static_cast<double>(seconds)) {}
  template <class Ticks, class Period>
  Duration(std::chrono::duration<Ticks, Period> length)
      : Duration(std::chrono::duration<double>(length).count()) {}
  Duration(const char* text) : Duration(std::string(text ? text : "")) {}
  Duration(const std::string& text)
      : is_set_(text.find_first_not_of(kSpace) != text.npos), seconds_(parse(text)) {}

  bool is_set() const { return is_set_; }
  /// Negative if the text was no length of time.
  double seconds() const { return seconds_; }

 private:
  static constexpr const char* kSpace = " \t\r\n";

  static double unit_of(const std::string& word) {
    const auto is_in = [&](std::string_view words) {
      return words.find(' ' + word + ' ') != words.npos;
    };
    return is_in(" s sec secs second seconds ")   ? 1
           : is_in(" m min mins minute minutes ") ? 60
           : is_in(" h hr hrs hour hours ")       ? 3600
           : is_in(" d day days ")                ? 86400
                                                  : 0;
  }

  // By hand, since strtod goes by the program's locale.
  static double parse(const std::string& text) {
    double total = -1;
    for (std::size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != text.npos;) {
      double number = 0, divisor = 0;
      bool has_digit = false;
      for (; at < text.size() &&
             ((text[at] >= '0' && text[at] <= '9') || (text[at] == '.' && divisor == 0));
           ++at) {
        divisor = text[at] == '.' ? 1 : divisor * 10;
        if (text[at] != '.') number = number * 10 + (text[at] - '0'), has_digit = true;
      }
      std::string word;
      at = text.find_first_not_of(kSpace, at);
      for (; at < text.size() && (text[at] | 32) >= 'a' && (text[at] | 32) <= 'z'; ++at)
        word += static_cast<char>(text[at] | 32);
      const bool is_bare = word.empty() && total < 0 && at >= text.size();
      const double unit = is_bare ? 1 : unit_of(word);
      if (!has_digit || unit == 0) return -1;
      total = (total < 0 ? 0 : total) + number / (divisor > 0 ? divisor : 1) * unit;
    }
    return total;
  }

  bool is_set_ = false;
  double seconds_ = 0;
};

WARPWATCH_END
