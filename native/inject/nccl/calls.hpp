// Makes each hooked NCCL call, and tells the record of it.
#pragma once

#include <array>

#include "nccl_layouts.hpp"
#include "operation.hpp"

namespace inject::nccl {

enum class Action : unsigned char {
  transfer,
  join,
  join_scalably,
  split,
  shrink,
  leave,
  query,
  begin_group,
  end_group,
  drop_group,
};

using Arguments = std::array<Word, 11>;

struct Hook {
  const char* symbol;
  Action action;
  /// For a transfer: its kind, and its arguments' indexes as hooked_calls.def gives them.
  Kind kind = Kind::join;
  int count = kNone, reduction = kNone, rank = kNone, communicator = kNone;
  void* real = nullptr;
  Queries queries = {};
};

int dispatch(const Hook& hook, const Arguments& arguments);
int join(const Hook& hook, void** communicator, int size, const UniqueId& id, int rank,
         void* config);

/// For a forked child, in which another thread may hold the record's lock for good.
void stop_recording();

}  // namespace inject::nccl
