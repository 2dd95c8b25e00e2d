#pragma once

#include "detail/protocol.hpp"

WARPWATCH_BEGIN

/// A kernel's handle on one of a run's values. Get it from `Run::value`, and pass it by value. A
/// default-constructed one does nothing.
class Value {
 public:
  Value() = default;
  explicit Value(unsigned long long* cells) : cells_(cells) {}

#ifdef __CUDACC__
  /// Call it from one thread. A store costs nothing, where a read or an atomic would. So it keeps
  /// no minimum or maximum: it stores to a cell for the value's size as well, and no spike is then
  /// overwritten by what follows. The bits are inverted, so that 0 is empty.
  __device__ __forceinline__ void set(double value) const {
    // With a branch on the handle, the compiler makes slower code of the caller's loops.
    asm volatile(R"({
      .reg .pred on;
      .reg .u64 cell;
      setp.ne.u64 on, %0, 0;
      mad.wide.u32 cell, %1, 8, %0;
      @on st.volatile.global.u64 [cell], %2;
      @on st.volatile.global.u64 [%0+%3], %2;
    })" ::"l"(cells_),
                 "r"(__float_as_uint(static_cast<float>(value)) >> 23),
                 "l"(~__double_as_longlong(value)), "n"(8 * detail::kValueCells));
  }
#endif

 private:
  [[maybe_unused]] unsigned long long* cells_ = nullptr;
};

WARPWATCH_END
