// The ways for a kernel to report, behind one interface, so that one kernel serves them all.
#pragma once

#include <warpwatch.hpp>

using U64 = unsigned long long;

struct Silent {
  __device__ bool cancelled() const { return false; }
  __device__ bool thread_cancelled() const { return false; }
  __device__ void tick_block() const {}

  struct Ticker {
    __device__ explicit Ticker(Silent) {}
    __device__ bool tick() { return true; }
  };
};

template <class Report>
struct TickEach {
  Report report;
  __device__ explicit TickEach(Report given) : report(given) {}
  __device__ bool tick() { return report.tick(), true; }
};

/// What forum answers recommend: an atomic on mapped memory, and a system fence.
struct Recipe {
  U64* mapped;

  __device__ bool cancelled() const { return false; }
  __device__ bool thread_cancelled() const { return false; }
  __device__ void tick() const {
    atomicAdd(mapped, 1ull);
    __threadfence_system();
  }
  __device__ void tick_block() const {
    if ((threadIdx.x | threadIdx.y) == 0) tick();
  }

  using Ticker = TickEach<Recipe>;
};

/// The least that counting and cancelling can be: one atomic, and one cached read of a flag. No
/// host would see that count, and no kernel a new flag. Its Ticker is the atomic alone.
struct Bare {
  U64* counters;  // a sector for each multiprocessor
  const unsigned* flag;

  __device__ bool thread_cancelled() const { return __ldca(flag); }
  __device__ bool cancelled() const { return __syncthreads_or(thread_cancelled()); }
  __device__ void tick() const {
    unsigned multiprocessor;
    asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    atomicAdd(counters + 4 * multiprocessor, 1ull);
  }
  __device__ void tick_block() const {
    if ((threadIdx.x | threadIdx.y) == 0) tick();
  }

  using Ticker = TickEach<Bare>;
};

template <class Report>
struct TickerOf {
  using Type = typename Report::Ticker;
};
template <>
struct TickerOf<warpwatch::Progress> {
  using Type = warpwatch::Ticker;
};
