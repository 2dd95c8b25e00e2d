// Calls that NCCL takes together: one alone, a group, or those that a graph replays.
#pragma once

#include <memory>

#include "../launches/collectives.hpp"
#include "communicator.hpp"

namespace inject::nccl {

struct Request {
  std::shared_ptr<Communicator> communicator;
  Operation operation;
  Handle stream = nullptr;
};

struct Submission {
  enum class Stage {
    /// NCCL has the call, and has launched nothing. It may be connecting to the other ranks.
    on_host,
    queued,
    running,
    completed,
  };

  std::vector<Request> requests;
  Stage stage = Stage::on_host;
  bool is_graph = false, is_timed = false;
  /// Its call has returned, and NCCL's own thread goes on with it.
  bool is_in_progress = false;
  /// Linux's id of the thread that made the call.
  Count thread = 0;
  Count launches_before = 0;
  std::vector<CollectiveLaunches::Launch> launches;
};

}  // namespace inject::nccl
