#include "calls.hpp"

#include <atomic>
#include <cstring>
#include <string_view>

namespace inject {
namespace {

bool begins(std::string_view name, std::string_view prefix) {
  return name.substr(0, prefix.size()) == prefix;
}

bool begins_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (begins(name, prefix)) return true;
  }
  return false;
}

Kind classify(Domain domain, std::string_view name) {
  if (begins(name, "__")) return Kind::chatter;
  name.remove_prefix(domain == kDriverApi ? std::strlen("cu") : std::strlen("cuda"));
  if (name == "GetDevice" || begins_with_any(name, {"GetDevice_v",
                                                    "GetLastError",
                                                    "PeekAtLastError",
                                                    "GetError",
                                                    "GetProcAddress",
                                                    "GetDriverEntryPoint",
                                                    "GetExportTable",
                                                    "DeviceGetAttribute",
                                                    "CtxGet",
                                                    "DevicePrimaryCtxGetState",
                                                    "KernelGet",
                                                    "FuncGet",
                                                    "PointerGet",
                                                    "Occupancy",
                                                    "StreamIsCapturing",
                                                    "StreamGet",
                                                    "StreamQuery",
                                                    "EventQuery",
                                                    "EventRecord",
                                                    "EventElapsedTime",
                                                    "ThreadExchangeStreamCaptureMode"})) {
    return Kind::chatter;
  }
  // The runtime makes each of the rest through the driver.
  if (domain != kDriverApi) return Kind::other;
  if (name == "LaunchCooperativeKernelMultiDevice") return Kind::other;
  if (begins_with_any(name, {"LaunchKernel", "LaunchCooperativeKernel", "GraphLaunch"})) {
    return Kind::launch;
  }
  if (begins(name, "Memcpy")) return Kind::copy;
  if (begins_with_any(name, {"Memset", "MemPrefetch", "StreamWait", "StreamBatchMemOp",
                             "StreamAddCallback", "LaunchHostFunc", "WaitExternalSemaphores"})) {
    return Kind::stream_work;
  }
  if (begins(name, "StreamBeginCapture")) return Kind::begins_capture;
  if (begins(name, "StreamEndCapture")) return Kind::ends_capture;
  if (begins_with_any(name, {"GraphAddKernelNode", "GraphAddNode"})) return Kind::adds_graph_node;
  if (begins_with_any(name, {"ModuleUnload", "LibraryUnload", "GraphExecDestroy"})) {
    return Kind::unloads_code;
  }
  if (begins_with_any(name, {"CtxDestroy", "DevicePrimaryCtxRe"}) &&
      name.find("Retain") == name.npos) {
    return Kind::may_end_context;
  }
  return Kind::other;
}

/// Every argument that we read this way, and all before it, is eight bytes wide.
template <class Type = Count>
Type word(const void* arguments, std::size_t index) {
  Type value;
  std::memcpy(&value, static_cast<const char*>(arguments) + 8 * index, sizeof value);
  return value;
}

}  // namespace

Kind kind_of(Domain domain, unsigned id, const char* name) {
  static constexpr unsigned kMaxId = 2048;
  static std::atomic<Kind> kinds[2][kMaxId];
  if (id >= kMaxId) return classify(domain, name);
  std::atomic<Kind>& kind = kinds[domain == kDriverApi][id];
  if (kind.load(std::memory_order_relaxed) == Kind::unseen) kind = classify(domain, name);
  return kind.load(std::memory_order_relaxed);
}

LaunchCall launch_of(const ApiCall& call) {
  const std::string_view name = call.name;
  const bool extended = begins(name, "cuLaunchKernelEx");
  LaunchCall launch;
  launch.code = word<Handle>(call.arguments, extended ? 1 : 0);
  launch.is_graph = begins(name, "cuGraph");
  if (launch.is_graph) {
    launch.stream = word<Handle>(call.arguments, 1);
  } else if (!extended || word<Handle>(call.arguments, 0)) {
    const auto shape = extended ? word<LaunchShape>(word<Handle>(call.arguments, 0), 0)
                                : word<LaunchShape>(call.arguments, 1);
    launch.grid = {shape.grid[0], shape.grid[1], shape.grid[2]};
    launch.threads = shape.block[0] * shape.block[1] * shape.block[2];
    launch.shared_bytes = shape.shared_bytes;
    launch.stream = shape.stream;
  }
  if (!launch.stream)
    launch.stream = name.back() == 'z' ? kPerThreadStream : kLegacyStream;  // _ptsz
  return launch;
}

Count bytes_copied_by(const ApiCall& call) {
  const std::string_view way = call.name + std::strlen("cuMemcpy");
  const void* arguments = call.arguments;
  if (begins(way, "3DBatch")) return 0;  // its extents are in elements of unknown size
  if (begins(way, "2D") || begins(way, "3D")) {
    const Handle copy = word<Handle>(arguments, 0);
    if (begins(way, "2D")) return word(copy, 14) * word(copy, 15);
    return word(copy, 22) * word(copy, 23) * word(copy, 24);
  }
  if (begins(way, "Batch")) {
    Count bytes = 0;
    for (Count i = 0; i < word(arguments, 3); ++i) bytes += word(word<Handle>(arguments, 2), i);
    return bytes;
  }
  if (begins_with_any(way, {"Peer", "AtoA"})) return word(arguments, 4);
  return word(arguments, begins_with_any(way, {"Ato", "HtoA", "DtoA"}) ? 3 : 2);
}

Handle code_unloaded_by(const ApiCall& call) {
  return begins(call.name, "cuLibrary") ? nullptr : word<Handle>(call.arguments, 0);
}

std::string name_sought_by(const ApiCall& call) {
  const std::string name = public_name_of(call);
  const char* sought = nullptr;
  if (name == "cuModuleGetGlobal" || name == "cuLibraryGetGlobal") {
    sought = word<const char*>(call.arguments, 3);
  } else if (name == "cuModuleGetFunction" || name == "cuLibraryGetKernel") {
    sought = word<const char*>(call.arguments, 2);
  }
  return sought ? sought : "";
}

std::string public_name_of(const ApiCall& call) {
  const std::string_view name = call.name;
  return std::string(name.substr(0, name.find('_')));
}

}  // namespace inject
