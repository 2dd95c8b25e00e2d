// The NCCL calls that CUDA graphs hold. A call is captured once, and counts at each replay.
#pragma once

#include "submission.hpp"

namespace inject::nccl {

/// Graphs and executable graphs alike, by handle. The record's lock guards it.
class Graphs {
 public:
  bool is_empty() const { return is_empty_.load(std::memory_order_relaxed); }

  void capture(Handle graph, const Request& request) {
    requests_[graph].push_back(request);
    is_empty_ = false;
  }

  /// For a child graph, and with `forget` first for a clone or an executable.
  void copy(Handle from, Handle to) {
    for (const Request& request : requests_in(from)) capture(to, request);
  }

  void forget(Handle graph) { requests_.erase(graph); }

  std::vector<Request> requests_in(Handle graph) const {
    const auto found = requests_.find(graph);
    return found == requests_.end() ? std::vector<Request>() : found->second;
  }

 private:
  std::unordered_map<Handle, std::vector<Request>> requests_;
  std::atomic<bool> is_empty_{true};
};

}  // namespace inject::nccl
