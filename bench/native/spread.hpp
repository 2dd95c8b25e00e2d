#pragma once

#include <algorithm>
#include <string>
#include <vector>

/// The lower quartile, the median and the upper quartile, as a JSON list.
inline std::string quartiles(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto at = [&](std::size_t n) { return std::to_string(values[values.size() * n / 4]); };
  return '[' + at(1) + ',' + at(2) + ',' + at(3) + ']';
}
