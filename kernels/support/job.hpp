// One execution of a workload: where it runs, how big it is, and its run.
#pragma once

#include <algorithm>
#include <cmath>

#include "../workloads.hpp"
#include "failure.hpp"
#include "portable.hpp"

namespace kernels {

class Job {
 public:
  Job(const Request& request, const PictureSink& save_picture)
      : request_(request), save_picture_(save_picture) {
    if (!on_gpu()) return;
#ifdef WARPWATCH_CUDA
    // The thread sleeps through a long kernel, where by default it would spin.
    check(cudaInitDevice(request.device, cudaDeviceScheduleBlockingSync,
                         cudaInitDeviceFlagsAreValid));
    check(cudaSetDevice(request.device));
    sliced_ = request.slice || warpwatch::detail::has_watchdog(request.device);
#else
    throw Failure("NoCudaInBuild", "This build has no CUDA code.");
#endif
  }

  bool on_gpu() const { return request_.on_gpu; }
  bool sliced() const { return sliced_; }
  double seconds() const { return request_.seconds; }

  /// None while the workload is being sized: trials are not part of the run.
  warpwatch::Run* run() { return run_ ? &*run_ : nullptr; }

  /// The size at which `work(size)` takes the requested time, from ever larger timed trials.
  template <class Work>
  U64 size_for_time(U64 smallest, Work work) {
    const auto time = [&](U64 size) {
      const U64 began = nanoseconds();
      work(size);
      synchronize();
      return static_cast<double>(nanoseconds() - began) * 1e-9;
    };
    if (on_gpu()) time(smallest);  // loads the kernel
    if (request_.size) return request_.size;
    for (U64 size = smallest;;) {
      const double took = time(size);
      const double per_second = static_cast<double>(size) / took;
      if (took >= kTrialSeconds)
        return std::max(smallest, static_cast<U64>(per_second * seconds()));
      size = std::clamp(static_cast<U64>(per_second * kTrialSeconds * 1.3), size * 2, size * 64);
    }
  }

  /// Launches that are `brief` need no slicing, and are over before a block map could be read.
  void begin(warpwatch::Total total, const char* unit, bool brief = false) {
    sliced_ &= !brief;
    warpwatch::Options options = request_.log;
    options.block_map = !brief;
    options.unit = unit;
    // Host threads or slices stand in for one long kernel, so they get a kernel's limit.
    if ((!on_gpu() || sliced_) && request_.workload == "stall") options.stall_after = 3;
    options.backend = on_gpu() ? "cuda" : "cpu";
    run_.emplace(request_.workload, total, options);
    if (!request_.fallback_reason.empty()) run_->note(request_.fallback_reason);
  }

  void count_launches(U64 launches) {
    if (sliced_) report("launches", static_cast<double>(launches));
  }

  void synchronize() const {
#ifdef WARPWATCH_CUDA
    if (on_gpu()) check(cudaDeviceSynchronize());
#endif
  }

  bool cancelled() const { return run_ && run_->cancelled(); }
  void report(const char* name, double value) { run_->report(name, value); }
  void show(Picture picture) const { save_picture_(std::move(picture)); }

  /// A workload's verdict on its own result.
  void verify(bool passed, const std::string& claim) {
    if (!passed) throw Failure("WrongResult", "This should hold, and does not: " + claim + '.');
    run_->report("checked", claim);
  }

 private:
  static constexpr double kTrialSeconds = 0.1;

  const Request& request_;
  const PictureSink& save_picture_;
  std::optional<warpwatch::Run> run_;
  bool sliced_ = false;
};

}  // namespace kernels
