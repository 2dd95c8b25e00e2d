// What a CUDA call means to us, and what its arguments say.
#pragma once

#include <string>
#include <warpwatch/detail/source.hpp>

#include "tool.hpp"

namespace inject {

using warpwatch::Count;
using warpwatch::detail::Grid;

enum class Kind : unsigned char {
  unseen,
  /// Only its failure is of interest.
  other,
  /// Frequent, and its failure is an answer or an echo. Its callback is switched off.
  chatter,
  launch,
  copy,
  /// Puts something other than a kernel or a copy in a stream.
  stream_work,
  begins_capture,
  ends_capture,
  adds_graph_node,
  unloads_code,
  may_end_context,
};

/// Looks at each call's name only once.
Kind kind_of(Domain domain, unsigned id, const char* name);

struct LaunchCall {
  /// A function, a kernel or a graph.
  Handle code = nullptr;
  bool is_graph = false;
  Grid grid = {1, 1, 1};
  unsigned threads = 1, shared_bytes = 0;
  Handle stream = nullptr;
};

inline const Handle kLegacyStream = reinterpret_cast<Handle>(1);
inline const Handle kPerThreadStream = reinterpret_cast<Handle>(2);

LaunchCall launch_of(const ApiCall& call);
Count bytes_copied_by(const ApiCall& call);
/// The module or the graph. Null for a library, whose modules we do not know.
Handle code_unloaded_by(const ApiCall& call);
/// The name that a lookup asked for; empty for other calls.
std::string name_sought_by(const ApiCall& call);
/// Without the suffixes of versions and streams.
std::string public_name_of(const ApiCall& call);

}  // namespace inject
