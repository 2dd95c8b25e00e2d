// Stands between the SDK and the CUDA runtime. Include it before the SDK: the macros at its end
// send the SDK's own calls here, so the loop that runs in the Lab is the one that users get.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "lane.hpp"

namespace lab {
namespace {

class CommandQueue {
 public:
  Setup setup;
  /// From the launch call until the lane's loop ends.
  std::atomic<bool> watching{false};
  /// The poll loop has seen the launch complete.
  std::atomic<bool> completed{false};

  void start_clock() { began_ = std::chrono::steady_clock::now(); }
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

  /// A batched queue keeps the command until something flushes it.
  void push(std::function<void()> command) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (setup.queue == Queue::batched) return held_.push_back(std::move(command));
    command();
    if (setup.queue == Queue::direct) cudaStreamQuery(nullptr);  // past the real driver's batch
  }

  void flush() {
    const std::lock_guard<std::mutex> lock(mutex_);
    flushes_.push_back(now());
    if (held_.empty()) return;
    for (const auto& command : std::exchange(held_, {})) command();
    cudaStreamQuery(nullptr);
  }

  std::vector<double> flushes() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return flushes_;
  }

  cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    push([=] { cudaEventRecord(event, stream); });
    const std::lock_guard<std::mutex> lock(mutex_);
    recorded_.insert(event);
    return cudaSuccess;
  }

  /// The poll loop's call, as the flush knob has it: kept, swapped, or taken out.
  cudaError_t query(cudaEvent_t event) {
    if (!watching) return cudaEventQuery(event);
    if (!is_recorded(event)) return cudaSuccess;  // such an event is complete, and flushes nothing
    if (setup.flush == Flush::none) return cudaErrorNotReady;
    flush();
    const cudaError_t status =
        setup.flush == Flush::event ? cudaEventQuery(event) : cudaStreamQuery(nullptr);
    completed = status != cudaErrorNotReady;
    return status;
  }

  /// The SDK's recount is a call that can flush a real queue too, so it waits.
  cudaError_t copy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                   cudaStream_t stream) {
    while (watching) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return cudaMemcpyAsync(to, from, size, kind, stream);
  }

 private:
  bool is_recorded(cudaEvent_t event) {
    const std::lock_guard<std::mutex> lock(mutex_);
    return recorded_.count(event) > 0;
  }

  std::chrono::steady_clock::time_point began_;
  std::mutex mutex_;
  std::vector<std::function<void()>> held_;
  std::set<cudaEvent_t> recorded_;
  std::vector<double> flushes_;
};

CommandQueue& queue = *new CommandQueue;  // the SDK's threads may use it during exit

}  // namespace
}  // namespace lab

#define cudaEventRecord lab::queue.record
#define cudaEventQuery lab::queue.query
#define cudaMemcpyAsync lab::queue.copy
