// What the doctor's CUDA probes share.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "support/failure.hpp"

namespace native {

using kernels::check;

/// Seconds that `copy` takes, to the end of its work on the device: the median, after a warm-up.
template <class Copy>
double median_seconds(int rounds, Copy copy) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (int round = -1; round < rounds; ++round) {
    const auto began = Clock::now();
    check(copy());
    check(cudaDeviceSynchronize());
    if (round >= 0) times.push_back(std::chrono::duration<double>(Clock::now() - began).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// Different at every index and for every seed, so that stale or shifted bytes cannot pass.
__host__ __device__ inline unsigned pattern(std::size_t index, unsigned seed) {
  return (static_cast<unsigned>(index) + 1) * 2654435761u ^ seed;
}

}  // namespace native
