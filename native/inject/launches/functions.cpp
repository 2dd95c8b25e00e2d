#include "functions.hpp"

#include <algorithm>
#include <unordered_set>

#include "../driver/driver.hpp"

namespace inject {
namespace {

constexpr std::size_t kMaxGraphKernels = 24;

/// A launch may name a function, or a kernel, which stands for a function in each context.
struct Resolved {
  Handle function, module = nullptr;

  explicit Resolved(Handle code) : function(code) {
    if (driver().module_of(&module, code) && !driver().function_of_kernel(&function, code)) {
      driver().module_of(&module, function);
    }
  }
};

bool is_nccl_kernel(const std::string& name) { return name.rfind("nccl", 0) == 0; }

std::string signature_of(Handle code) {
  const char* symbol = nullptr;
  if (driver().function_name && driver().function_name(&symbol, code))
    driver().kernel_name(&symbol, code);
  return symbol ? demangled(symbol) : "unnamed kernel";
}

}  // namespace

Function& Functions::of(Context& context, const Work& launch) {
  std::unique_lock<std::mutex> lock(contexts_.mutex);
  if (const auto known = context.functions.find(launch.code); known != context.functions.end())
    return *known->second;
  const auto graph = graphs_.find(launch.code);
  const auto graph_kernels = graph == graphs_.end() ? std::vector<std::string>() : graph->second;
  lock.unlock();

  std::string signature = "CUDA graph";
  Handle handle = nullptr, unloaded_with = launch.code;
  Module* module = nullptr;
  if (!launch.is_graph) {
    const RelaxedCapture relaxed;
    const Resolved resolved(launch.code);
    // This loads the code now, so that loading is not timed as the kernel's own.
    int unused = 0;
    driver().blocks_per_multiprocessor(&unused, resolved.function, 1, 0);
    signature = signature_of(resolved.function);
    handle = resolved.function;
    unloaded_with = resolved.module;
    module = module_of(context, launch.code);
  }
  Kernel& kernel = stats_.kernel(signature, graph_kernels);

  lock.lock();
  const auto earlier = unloaded_.find({&kernel, signature});
  Function& function = earlier == unloaded_.end() ? functions_.emplace_back() : *earlier->second;
  if (earlier == unloaded_.end()) {
    function.kernel = &kernel;
    function.signature = signature;
  } else {
    unloaded_.erase(earlier);
  }
  function.is_collective = is_nccl_kernel(without_types(signature)) ||
                           std::any_of(graph_kernels.begin(), graph_kernels.end(), is_nccl_kernel);
  function.handle = handle;
  function.module = module;
  function.unloaded_with = unloaded_with;
  return *context.functions.try_emplace(launch.code, &function).first->second;
}

Module* Functions::module_of(Context& context, Handle code) {
  const Handle handle = needs_modules_ ? Resolved(code).module : nullptr;
  if (!handle) return nullptr;
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  Module*& known = context.modules[handle];
  if (!known) (known = &modules_.emplace_back())->handle = handle;
  return known;
}

void Functions::forget(Handle unloaded) {
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  ++generation_;
  ++changes.to_functions;
  graphs_.erase(unloaded);
  for (const auto& [id, context] : contexts_.live) {
    context->modules.erase(unloaded);
    for (auto entry = context->functions.begin(); entry != context->functions.end();) {
      Function* function = entry->second;
      if (unloaded ? function->unloaded_with != unloaded : !function->handle) {
        ++entry;
        continue;
      }
      // A function with a module is not reused: its launches in flight still count against that.
      if (!function->module) unloaded_.insert({{function->kernel, function->signature}, function});
      entry = context->functions.erase(entry);
    }
  }
}

std::vector<Handle> Functions::kernels_in(Handle graph) {
  std::size_t count = 0;
  if (!driver().kernel_node || driver().graph_nodes(graph, nullptr, &count) || count == 0)
    return {};
  std::vector<Handle> nodes(count), kernels;
  driver().graph_nodes(graph, nodes.data(), &count);
  for (const Handle node : nodes) {
    int type = -1;
    KernelNode parameters{};
    Handle child = nullptr;
    driver().node_type(node, &type);
    if (type == kKernelNode && !driver().kernel_node(node, &parameters)) {
      kernels.push_back(parameters.function ? parameters.function : parameters.kernel);
    } else if (type == kChildGraphNode && !driver().child_graph(node, &child)) {
      for (const Handle kernel : kernels_in(child)) kernels.push_back(kernel);
    }
  }
  return kernels;
}

void Functions::note_graph(Handle executable, const std::vector<Handle>& kernels) {
  std::vector<std::string> names;
  std::unordered_set<Handle> seen;
  for (const Handle kernel : kernels) {
    if (!seen.insert(kernel).second) continue;
    std::string name = without_types(signature_of(kernel));
    // One NCCL kernel is always kept, since a graph with a collective may fairly wait longer.
    const bool has_room = names.size() < kMaxGraphKernels ||
                          (names.size() == kMaxGraphKernels && is_nccl_kernel(name));
    if (has_room && std::find(names.begin(), names.end(), name) == names.end())
      names.push_back(std::move(name));
  }
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  graphs_[executable] = std::move(names);
}

}  // namespace inject
