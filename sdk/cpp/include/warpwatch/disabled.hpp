// What is left under WARPWATCH_DISABLE: the same names, which launch kernels and do nothing else.
#pragma once

#include <string_view>

#include "types.hpp"

#ifdef WARPWATCH_CUDA
#include "launch.hpp"
#endif

WARPWATCH_BEGIN

class Progress {
#ifdef __CUDACC__
 public:
  __device__ void tick(unsigned long long = 1) const {}
  __device__ void tick_block(unsigned long long = 1) const {}
  __device__ void start_block() const {}
  __device__ void finish_block() const {}
  __device__ bool cancelled() const { return false; }
  __device__ bool thread_cancelled() const { return false; }
  template <class Grid>
  __device__ bool grid_cancelled(const Grid& grid) const {
    return grid.sync(), false;
  }
#endif
};

class Value {
#ifdef __CUDACC__
 public:
  __device__ void set(double) const {}
#endif
};

#ifdef __CUDACC__
class Ticker {
 public:
  __device__ explicit Ticker(Progress) {}
  __device__ bool tick(unsigned long long = 1) { return true; }
};
#endif

WARPWATCH_END

#ifdef __CUDACC__
#include "slices.hpp"
#endif

WARPWATCH_BEGIN

class HostBlocks {
 public:
  void start(Count) const noexcept {}
  void finish(Count) const noexcept {}
};

class [[nodiscard]] Pause {
 public:
  ~Pause() {}  // so that one is never called an unused variable
};

class Run {
 public:
  explicit Run(std::string_view, Total = unknown_total, const Options& = {}) noexcept {}
  Run(Run&&) noexcept = default;
  Run& operator=(Run&&) = delete;

  void tick(Count = 1) noexcept {}
  Count done() const noexcept { return 0; }
  bool cancelled() const noexcept { return false; }
  void cancel() noexcept {}
  void fail(const Error&) noexcept {}
  void fail(std::string_view) noexcept {}
  void phase(std::string_view) noexcept {}
  Pause pause(std::string_view = {}) noexcept { return {}; }
  void set_total(Count) noexcept {}
  void report(std::string_view, double) noexcept {}
  void report(std::string_view, std::string_view) noexcept {}
  void value(std::string_view, double) noexcept {}
  void converge(std::string_view, double) noexcept {}
  void note(std::string_view) noexcept {}
  HostBlocks host_blocks(Count) noexcept { return {}; }
  std::string_view id() const noexcept { return {}; }

#ifndef WARPWATCH_CUDA
  Result wait() noexcept { return {}; }
#else
  /// Programs read their results after this, so it still waits: for the whole current device.
  Result wait() noexcept {
    const cudaError_t status = launched_ ? cudaDeviceSynchronize() : cudaSuccess;
    if (status == cudaSuccess) return {};
    return {Outcome::failed, 0,
            Error{status, cudaGetErrorName(status), cudaGetErrorString(status)}};
  }

  Value value(std::string_view) noexcept { return {}; }
  Progress progress() noexcept { return {}; }
  Progress progress(dim3, cudaStream_t = nullptr) noexcept { return {}; }
  void launched(cudaStream_t = nullptr) noexcept { launched_ = true; }

  cudaError_t launch(cudaGraphExec_t graph, cudaStream_t stream = nullptr) noexcept {
    launched();
    return cudaGraphLaunch(graph, stream);
  }
#endif

#ifdef __CUDACC__
  template <class... Parameters, class... Arguments>
  cudaError_t launch(void (*kernel)(Parameters...), const Launch& shape, Arguments&&... arguments) {
    launched();
    return detail::launch(kernel, shape, std::forward<Arguments>(arguments)..., Progress());
  }

  template <class... Parameters, class... Arguments>
  cudaError_t launch_cooperative(void (*kernel)(Parameters...), const Launch& shape,
                                 Arguments&&... arguments) {
    launched();
    return detail::launch<true>(kernel, shape, std::forward<Arguments>(arguments)..., Progress());
  }

  template <class... Parameters, class... Arguments>
  cudaError_t launch_sliced(void (*kernel)(Parameters...), const SlicedLaunch& shape,
                            const Arguments&... arguments) {
    return detail::launch_sliced(*this, nullptr, kernel, shape, arguments...);
  }
#endif

 private:
  [[maybe_unused]] bool launched_ = false;
};

WARPWATCH_END
