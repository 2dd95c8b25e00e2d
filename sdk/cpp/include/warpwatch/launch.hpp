// Launches a kernel whose last parameter is a Progress.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <utility>

#include "detail/namespace.hpp"

WARPWATCH_BEGIN

/// What goes between <<< and >>>.
struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

#ifdef __CUDACC__
namespace detail {

template <bool kCooperative = false, class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), const Launch& shape, Arguments&&... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "run.launch passes the kernel's last parameter, a warpwatch::Progress, itself");
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{shape.grid,   shape.block,  shape.shared_bytes,
                                  shape.stream, &cooperative, kCooperative};
  return cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...);
}

}  // namespace detail
#endif

WARPWATCH_END
