// What one rank has done on one communicator. src/core/log/ranks-schema.ts describes its report.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "../report/wrapper_socket.hpp"
#include "pattern.hpp"

namespace inject::nccl {

/// Of calls that NCCL matches in order: how many were made, have been reached by the GPU, and
/// ended.
struct Counts {
  Count called = 0, begun = 0, completed = 0;
};

class Communicator {
 public:
  /// `id` is the same on all its ranks.
  Communicator(Count its_id, int its_rank, int its_size)
      : id(its_id), rank(its_rank), size(its_size) {}

  const Count id;
  /// After a split, both are kNone until NCCL can be asked.
  int rank, size;
  bool is_closed = false;

  /// Numbers a new call, and returns its pattern.
  Pattern& add(Operation& operation, double now);
  void complete(const Operation& operation);
  /// Null if it has been forgotten.
  Pattern* pattern_of(const Operation& operation);
  Count splits() const { return splits_.called; }

  /// A report takes `begin_report`, then `note_pending` for each unfinished call in order.
  void begin_report();
  void note_pending(const Operation& operation, bool has_begun, bool is_on_host, bool is_in_graph);
  Count begun_but_unfinished(const Operation& operation);
  JsonLine report(double now);

 private:
  struct Peer {
    Counts sends, receives;
  };

  Counts& counts_of(const Operation& operation);
  JsonLine describe(const Operation& operation);
  std::vector<JsonLine> describe_peers() const;
  std::vector<JsonLine> describe_patterns(double now) const;

  Counts joins_, splits_, collectives_;
  std::map<int, Peer> peers_;
  std::array<Operation, 8> completed_{};
  Count completions_ = 0, previous_look_ = 0;
  std::unordered_map<Count, Pattern> patterns_;
  std::vector<JsonLine> pending_;
};

}  // namespace inject::nccl
