// The device side: what a kernel calls.
#pragma once

#include "detail/count/layout.hpp"

WARPWATCH_BEGIN

/// A kernel's handle on a run. Pass it by value. A default-constructed one does nothing.
class Progress {
 public:
  Progress() = default;
  Progress(detail::Stripes* stripes, detail::Mailbox* mailbox, unsigned char* marks)
      : stripes_(stripes), mailbox_(mailbox), marks_(marks) {}

#ifdef __CUDACC__
  /// Counts `amount` for the calling thread. In a hot loop, use a Ticker.
  __device__ __forceinline__ void tick(unsigned long long amount = 1) const {
    if (!stripes_) return;
    const unsigned stripe = own_stripe();
    atomicAdd(&stripes_->counters[stripe].value, amount);
    if (leads_warp()) publish(stripe);
  }

  /// Counts `amount` once for the whole block, and finishes it. Every thread that has not returned
  /// calls it, as it would __syncthreads.
  __device__ __forceinline__ void tick_block(unsigned long long amount = 1) const {
    finish_block();
    if (!stripes_ || !leads_block()) return;
    const unsigned stripe = own_stripe();
    atomicAdd(&stripes_->counters[stripe].value, amount);
    publish(stripe);
  }

  /// Marks the block as running in the block map, if there is one.
  __device__ __forceinline__ void start_block() const {
    if (marks_) mark(detail::kBlockRunning);
  }

  /// Marks the block as finished in the block map, if there is one. It then waits for the whole
  /// block, since the warp that hangs need not be the first.
  __device__ __forceinline__ void finish_block() const {
    if (!marks_) return;
    __syncthreads();
    mark(detail::kBlockFinished);
  }

  /// Whether to stop; if not, starts the block. A barrier gives the whole block one answer, so that
  /// returning on it cannot strand other threads at a __syncthreads.
  ///
  /// Never return on it where blocks wait for each other: they get different answers, and those
  /// that stay would wait for ever. In a cooperative kernel, use `grid_cancelled`.
  __device__ __forceinline__ bool cancelled() const {
    if (__syncthreads_or(thread_cancelled())) return true;
    start_block();
    return false;
  }

  /// Whether to stop, with one answer for a cooperative launch's whole grid; if not, starts the
  /// block. Every thread calls it, and it can take the place of a `grid.sync()`.
  template <class Grid>
  __device__ __forceinline__ bool grid_cancelled(const Grid& grid) const {
    if (!stripes_) return grid.sync(), false;
    unsigned long long own;  // the run may have other grids in flight
    asm("mov.u64 %0, %%gridid;" : "=l"(own));
    volatile unsigned long long* verdict = &stripes_->relay.stopping_grid;
    const bool leads = grid.thread_rank() == 0;
    if (leads && thread_cancelled()) atomicCAS(&stripes_->relay.stopping_grid, 0, own + 1);
    grid.sync();
    const bool stop = *verdict == own + 1;
    grid.sync();  // or the leader could give its next verdict before all have read this one
    if (stop && leads) *verdict = 0;
    if (!stop) start_block();
    return stop;
  }

  /// Whether to stop, for code without barriers: threads of one block may get different answers.
  __device__ __forceinline__ bool thread_cancelled() const {
    if (!stripes_) return false;
    // Before the load, or the clock is read only once that has come back.
    const auto now = static_cast<unsigned>(clock64() >> detail::kCheckShift);
    detail::Gate* gate = &stripes_->gates[own_stripe()];
    unsigned checked, cancelled;
    asm volatile("ld.global.ca.v2.u32 {%0, %1}, [%2];"
                 : "=r"(checked), "=r"(cancelled)
                 : "l"(gate));
    // The exchange elects one thread to look on its multiprocessor's behalf.
    if (checked != now && atomicExch(&gate->cancel_epoch, now) != now && relayed_cancel()) {
      *static_cast<volatile unsigned*>(&gate->cancelled) = 1;
      return true;
    }
    return cancelled;
  }

 private:
  friend class Ticker;

  // The multiprocessor's own clock is far cheaper than %globaltimer.
  __device__ __forceinline__ static unsigned epoch() {
    return static_cast<unsigned>(clock64() >> detail::kEpochShift);
  }

  __device__ __forceinline__ static unsigned own_stripe() {
    unsigned multiprocessor;
    asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    return multiprocessor % detail::kStripes;
  }

  __device__ __forceinline__ static bool leads_block() {
    if (threadIdx.x != 0) return false;
    unsigned y, z;  // volatile, so that only the warps that get here pay for reading them
    asm volatile("mov.u32 %0, %%tid.y; mov.u32 %1, %%tid.z;" : "=r"(y), "=r"(z));
    return (y | z) == 0;
  }

  __device__ __forceinline__ static bool leads_warp() {
    unsigned lower_lanes;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    return (__activemask() & lower_lanes) == 0;
  }

  // Reads across the bus are served in series, and each holds up its whole multiprocessor. So one
  // thread of the GPU reads the host's flag in a millisecond, and relays it through device memory.
  __device__ __forceinline__ bool relayed_cancel() const {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    const auto now = static_cast<unsigned>(nanoseconds >> 20);
    volatile unsigned* relayed = &stripes_->relay.cancelled;
    if (atomicExch(&stripes_->relay.read_at, now) != now &&
        *static_cast<volatile unsigned*>(&mailbox_->cancel)) {
      *relayed = 1;
    }
    return *relayed;
  }

  // All in PTX, or the compiler hoists these reads of special registers into every block's path.
  __device__ __forceinline__ void mark(unsigned char state) const {
    asm volatile(R"({
      .reg .pred follower;
      .reg .u32 a, b, c;
      .reg .u64 address;
      mov.u32 a, %%tid.x; mov.u32 b, %%tid.y; mov.u32 c, %%tid.z;
      or.b32 a, a, b; or.b32 a, a, c;
      setp.ne.u32 follower, a, 0;
      mov.u32 a, %%ctaid.z; mov.u32 b, %%nctaid.y; mov.u32 c, %%ctaid.y; mad.lo.u32 a, a, b, c;
      mov.u32 b, %%nctaid.x; mov.u32 c, %%ctaid.x; mad.lo.u32 a, a, b, c;
      mad.wide.u32 address, a, 1, %0;
      @!follower st.volatile.global.u8 [address], %1;
    })" ::"l"(marks_),
                 "r"(static_cast<unsigned>(state)));
  }

  // The budget is read through L1 and updated without atomics. A stale or lost update costs an
  // extra store, never a wrong count.
  __device__ __forceinline__ void publish(unsigned stripe) const {
    unsigned* budget = &stripes_->gates[stripe].budget;
    unsigned last;
    asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(last) : "l"(budget));
    const unsigned now = epoch() << 8;
    // With a block map every tick is published, so a stall's count hardly lags with no copy.
    if (last == now && !marks_) return;
    const unsigned silence = now - (last & ~0xFFu), left = last & 0xFFu;
    const unsigned burst = silence >= (detail::kSilentEpochs << 8) ? detail::kBurst
                           : left                                  ? left - 1
                                                                   : 0;
    asm volatile("st.global.u32 [%0], %1;" ::"l"(budget), "r"(now | burst));

    const volatile unsigned long long* counter = &stripes_->counters[stripe].value;
    volatile unsigned long long* published = &mailbox_->counts[stripe];
    const unsigned long long count = *counter;
    *published = count;
    // That store may have covered a neighbour's later count.
    const unsigned long long latest = *counter;
    if (latest != count) *published = latest;
  }
#endif

 private:
  detail::Stripes* stripes_ = nullptr;
  detail::Mailbox* mailbox_ = nullptr;
  unsigned char* marks_ = nullptr;
};

#ifdef __CUDACC__
/// Counts one thread's items in a register, and hands them over every few milliseconds and when
/// it goes out of scope.
class Ticker {
 public:
  __device__ __forceinline__ explicit Ticker(Progress progress)
      : progress_(progress), flushed_at_(cycles()) {}
  __device__ __forceinline__ ~Ticker() {
    if (pending_) progress_.tick(pending_);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  /// Counts `amount`. Returns false at a hand-over that finds the run cancelled: leave the loop
  /// then. The answer is this thread's own, so the loop must not hold a barrier.
  __device__ __forceinline__ bool tick(unsigned long long amount = 1) {
    pending_ += amount;
    const unsigned now = cycles();
    if (now - flushed_at_ < (1u << detail::kCheckShift)) return true;
    flushed_at_ = now;
    progress_.tick(pending_);
    pending_ = 0;
    return !progress_.thread_cancelled();
  }

 private:
  __device__ __forceinline__ static unsigned cycles() {
    unsigned now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
  }

  Progress progress_;
  unsigned long long pending_ = 0;
  unsigned flushed_at_;
};
#endif

WARPWATCH_END
