// A lane, for whichever runtime is on the include path. `Kernel::launch` starts its kernel.
//
// Whoever includes this first renames the namespace `warpwatch`, since this copy of the SDK calls
// another runtime than the rest of the addon's.
#pragma once

#include "command_queue.hpp"
// After the queue, whose macros it must see.
#include <future>
#include <stdexcept>
#include <warpwatch.hpp>

namespace lab {
namespace {

void check(cudaError_t status) {
  if (status)
    throw std::runtime_error(std::string(cudaGetErrorName(status)) + ": " +
                             cudaGetErrorString(status));
}

/// The program's side: it launches, and looks at the count until its loop ends or gives up.
template <class Kernel>
Trace run_lane(const Setup& setup, const Watcher& watcher) {
  constexpr double kReportSeconds = 0.03;
  void* mapped = nullptr;
  check(cudaSetDevice(setup.device));
  check(cudaHostAlloc(&mapped, sizeof(unsigned), cudaHostAllocMapped));
  volatile unsigned* started = static_cast<unsigned*>(mapped);
  Kernel::launch(Setup{}, started, warpwatch::Progress());  // loads it
  check(cudaStreamSynchronize(nullptr));
  *started = 0;

  queue.setup = setup;
  warpwatch::Options options;
  options.dir = setup.log_dir;
  options.poll_seconds = setup.poll_seconds;
  warpwatch::Run run("lab", setup.total, options);
  const warpwatch::Progress progress = run.progress();

  Trace trace;
  double reported_at = 0;
  const auto pass_a_moment = [&] {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    trace.t = queue.now();
    if (*started && !trace.submitted_at) trace.submitted_at = trace.t;
    if (trace.t - reported_at < kReportSeconds) return;
    reported_at = trace.t;
    trace.flushes = queue.flushes();
    watcher(trace);
  };
  const auto seen = [&] { return trace.samples.empty() ? 0 : trace.samples.back().done; };
  const auto look = [&](warpwatch::Count done) {
    if (done != seen()) trace.samples.push_back({trace.t = queue.now(), done});
  };

  queue.start_clock();
  queue.watching = true;
  queue.push([=] { Kernel::launch(setup, started, progress); });
  run.launched();
  while (setup.ends_on_event ? !queue.completed : seen() < setup.total) {
    pass_a_moment();
    look(run.done());
    if (trace.t < setup.timeout_seconds) continue;
    trace.timed_out_at = trace.t;
    break;
  }

  // A program that waits here draws nothing meanwhile, so its bar jumps.
  if (trace.timed_out_at) queue.flush();
  auto waiting = std::async(std::launch::async, [&] {
    cudaSetDevice(setup.device);
    return cudaStreamSynchronize(nullptr);
  });
  while (waiting.wait_for(std::chrono::seconds(0)) != std::future_status::ready) pass_a_moment();
  check(waiting.get());
  trace.flushes = queue.flushes();
  queue.watching = false;
  look(run.wait().done);
  trace.ended_at = trace.t = queue.now();
  return trace;
}

}  // namespace
}  // namespace lab
