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
    if (!cells_) return;
    const auto word = ~static_cast<unsigned long long>(__double_as_longlong(value));
    cells_[__float_as_uint(static_cast<float>(value)) >> 23] = word;
    cells_[detail::kValueCells] = word;
  }
#endif

 private:
  [[maybe_unused]] volatile unsigned long long* cells_ = nullptr;
};

WARPWATCH_END
