// What a workload throws.
#pragma once

#include <stdexcept>
#include <warpwatch.hpp>

namespace kernels {

struct Failure : std::runtime_error {
  explicit Failure(warpwatch::Error cause) : runtime_error(cause.message), error(cause) {}
  Failure(std::string name, std::string message) : Failure({std::nullopt, name, message}) {}
  warpwatch::Error error;
};

#ifdef WARPWATCH_CUDA
inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw Failure(warpwatch::detail::describe(status));
}
#endif

}  // namespace kernels
