// The device side for CuPy, with the same names as the C++ SDK's. warpwatch.cupy.HEADER is this
// text, after the PTX and the constants that it uses.
#define WARPWATCH_CALL(routine, argument)                                                  \
  unsigned answer;                                                                         \
  asm volatile(routine : "=r"(answer) : "l"(handle), "l"((unsigned long long)(argument))); \
  (void)answer

namespace warpwatch {

struct Progress {
  unsigned long long handle;

  __device__ void tick(unsigned long long amount = 1) const {
    WARPWATCH_CALL(WARPWATCH_TICK, amount);
  }

  __device__ void tick_block(unsigned long long amount = 1) const {
    finish_block();
    WARPWATCH_CALL(WARPWATCH_TICK_BY_LEADER, amount);
  }

  __device__ void start_block() const { WARPWATCH_CALL(WARPWATCH_MARK, WARPWATCH_BLOCK_RUNNING); }

  __device__ void finish_block() const {
    if (!(handle & WARPWATCH_MAPPED)) return;
    __syncthreads();
    WARPWATCH_CALL(WARPWATCH_MARK, WARPWATCH_BLOCK_FINISHED);
  }

  __device__ bool thread_cancelled() const {
    WARPWATCH_CALL(WARPWATCH_THREAD_CANCELLED, 0);
    return answer;
  }

  // Never return on it where blocks wait for each other: use grid_cancelled there.
  __device__ bool cancelled() const {
    if (__syncthreads_or(thread_cancelled())) return true;
    start_block();
    return false;
  }

  template <class Grid>
  __device__ bool grid_cancelled(const Grid& grid) const {
    const bool leads = grid.thread_rank() == 0;
    if (leads && thread_cancelled()) stop_grid(1);
    grid.sync();
    WARPWATCH_CALL(WARPWATCH_GRID_STOPS, 0);
    grid.sync();
    if (answer && leads) stop_grid(0);
    if (!answer) start_block();
    return answer;
  }

  __device__ void stop_grid(unsigned stops) const { WARPWATCH_CALL(WARPWATCH_STOP_GRID, stops); }
};

// From run.value(name) or run.converge(name, target). Call it from one thread.
struct Value {
  unsigned long long* cells;

  __device__ void set(double value) const {
    // With a branch on the handle, the compiler makes slower code of the caller's loops.
    asm volatile(
        "{ .reg .pred on; .reg .u64 cell; setp.ne.u64 on, %0, 0; mad.wide.u32 cell, %1, 8, %0;"
        "@on st.volatile.global.u64 [cell], %2; @on st.volatile.global.u64 [%0+%3], %2; }" ::"l"(
            cells),
        "r"(__float_as_uint((float)value) >> 23), "l"(~__double_as_longlong(value)),
        "n"(8 * WARPWATCH_VALUE_CELLS));
  }
};

class Ticker {
 public:
  __device__ explicit Ticker(Progress progress) : progress_(progress), flushed_at_(clock()) {}
  __device__ ~Ticker() {
    if (pending_) progress_.tick(pending_);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  __device__ bool tick(unsigned long long amount = 1) {
    pending_ += amount;
    const unsigned now = clock();
    if (now - flushed_at_ < (1u << WARPWATCH_CHECK_SHIFT)) return true;
    flushed_at_ = now;
    progress_.tick(pending_);
    pending_ = 0;
    return !progress_.thread_cancelled();
  }

 private:
  Progress progress_;
  unsigned long long pending_ = 0;
  unsigned flushed_at_;
};

}  // namespace warpwatch
