// The kinds of hooked driver calls, and how to read their arguments.
#pragma once

#include <string>
#include <warpwatch/detail/count/block_marks.hpp>

#include "any_call.hpp"
#include "nvidia_layouts.hpp"

namespace inject {

using warpwatch::Count;
using warpwatch::detail::Grid;

enum class Kind : unsigned char {
  plain,
  /// Only held for a debugger. It is not followed, and its failures are routine.
  query,
  init,
  get_proc_address,
  launch,
  configured_launch,
  graph_launch,
  legacy_launch,
  /// For copies, `first` is the index of the size or shape argument, and `second` the stream's.
  copy,
  copy_2d,
  copy_3d,
  copy_batch,
  /// `first` is 1 if it takes the context as an argument.
  sync_context,
  sync_stream,
  sync_event,
  /// Makes a stream wait for something that we cannot see. `second` is the stream's index.
  stream_wait,
  /// Makes a stream wait for an event. `second` is the stream's index.
  event_wait,
  destroy_stream,
  begin_capture,
  end_capture,
  instantiate_graph,
  update_graph,
  clone_graph,
  add_child_graph,
  destroy_graph,
  unload,
  unload_library,
  retain_device,
  create_context,
  destroy_context,
  release_device,
  /// `first` is the index of the symbol's name.
  get_symbol,
  allocate,
  allocate_rows,
  map,
  /// `first` is the index of the size, if it takes one.
  release,
};

inline constexpr int kNone = -1;

/// One hooked function of the driver.
struct Hook {
  const char* symbol;
  Kind kind;
  int first, second;
  AnyCall* real = nullptr;
  /// The null stream means the per-thread default stream (a _ptsz or _ptds function).
  bool is_per_thread = false;
  /// For a copy: what its name says of it.
  bool is_async = false, reads_host = false, writes_host = false;

  /// The symbol without suffixes such as _v2 and _ptsz.
  std::string name() const;

  Handle stream_or_default(Handle stream) const {
    return stream ? stream
                  : reinterpret_cast<Handle>(is_per_thread ? kPerThreadStream : kLegacyStream);
  }
};

struct Call {
  const Hook& hook;
  Word arguments[11];
  mutable bool was_made = false;
  mutable int status = 0;

  int make() const {
    const Word* a = arguments;
    status = hook.real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    was_made = true;
    return status;
  }

  template <class Type = void>
  Type* pointer(int index) const {
    return reinterpret_cast<Type*>(arguments[index]);
  }

  /// A 32-bit argument. The upper half of its register may hold anything.
  unsigned uint32(int index) const { return static_cast<unsigned>(arguments[index]); }

  Handle stream(int index) const {
    return hook.stream_or_default(index == kNone ? nullptr : pointer(index));
  }
};

/// A kernel, a graph or a large copy, on its way into a stream.
struct Work {
  /// Null for a copy, whose grid has a block for each kilobyte.
  Handle code = nullptr;
  Handle stream = nullptr;
  Grid grid = {1, 1, 1};
  unsigned threads = 1, shared_bytes = 0;
  bool is_graph = false;
};

inline Work launch_of(const Call& call, Kind kind) {
  if (kind == Kind::launch) {
    return {call.pointer(0),
            call.stream(8),
            {call.uint32(1), call.uint32(2), call.uint32(3)},
            call.uint32(4) * call.uint32(5) * call.uint32(6),
            call.uint32(7)};
  }
  if (kind == Kind::graph_launch) return {call.pointer(0), call.stream(1), {1, 1, 1}, 1, 0, true};
  const auto* shape = call.pointer<const LaunchShape>(0);
  if (!shape) return {};
  return {call.pointer(1),
          call.hook.stream_or_default(shape->stream),
          {shape->grid[0], shape->grid[1], shape->grid[2]},
          shape->block[0] * shape->block[1] * shape->block[2],
          shape->shared_bytes};
}

Count bytes_copied_by(const Call& call);

}  // namespace inject
