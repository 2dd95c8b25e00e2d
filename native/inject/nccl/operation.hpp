// One NCCL call that needs other ranks.
#pragma once

#include "../driver/calls.hpp"

namespace inject::nccl {

/// The last two make a communicator.
enum class Kind : unsigned char {
  all_reduce,
  reduce_scatter,
  reduce,
  all_gather,
  all_to_all,
  broadcast,
  gather,
  scatter,
  send,
  receive,
  join,
  split,
};

inline constexpr const char* kKindNames[] = {"all-reduce", "reduce-scatter", "reduce", "all-gather",
                                             "all-to-all", "broadcast",      "gather", "scatter",
                                             "send",       "receive",        "join",   "split"};

struct Operation {
  Kind kind;
  Count count = 0;
  /// `rank` is the root or the peer.
  int type = kNone, reduction = kNone, rank = kNone;
  /// From 1, among the calls that NCCL matches in order.
  Count number = 0;
  /// The key of its pattern.
  Count pattern = 0;

  bool is_collective() const { return kind < Kind::send; }
  bool is_with_one_peer() const { return kind == Kind::send || kind == Kind::receive; }
};

/// A hash of both, which is the same on every rank.
inline Count mixed(Count seed, Count value) {
  Count hash = (seed ^ (seed >> 29) ^ value) * 0x9E3779B97F4A7C15 + seed;
  hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93;
  return hash ^ (hash >> 32);
}

}  // namespace inject::nccl
