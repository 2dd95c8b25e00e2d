// One lane of the Lab: a kernel, a queue in front of it, and the SDK's poll loop watching.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lab {

enum class Flush { none, event, stream };

/// `driver` is whatever the driver really does. The others are emulated in front of it.
enum class Queue { driver, direct, batched };

struct Setup {
  int device = 0;
  Queue queue = Queue::driver;
  Flush flush = Flush::none;
  bool fence = false;
  bool ends_on_event = false;
  unsigned total = 0, steps = 0;
  double step_seconds = 0, poll_seconds = 0, timeout_seconds = 0;
  std::string log_dir;
};

/// Times are seconds since the launch call.
struct Trace {
  struct Sample {
    double t;
    unsigned long long done;
  };
  double t = 0;
  std::vector<Sample> samples;
  std::vector<double> flushes;
  /// When the kernel was seen to start, which the host can tell without calling CUDA.
  std::optional<double> submitted_at;
  std::optional<double> timed_out_at, ended_at;
};

using Watcher = std::function<void(const Trace&)>;

/// Each may be called once in a process. They throw std::runtime_error.
Trace run_on_gpu(const Setup& setup, const Watcher& watcher);
Trace run_on_cpu(const Setup& setup, const Watcher& watcher);

}  // namespace lab
