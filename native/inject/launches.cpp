#include "launches.hpp"

#include <random>

namespace inject {
namespace {

constexpr unsigned kAlwaysTimed = 4, kTimedOneIn = 64;
constexpr double kWorthTimingSeconds = 500e-6;
constexpr int kMaxCounters = 16;

// It has no destructor: a program may still launch while it exits.
struct ThisThread {
  Context* context = nullptr;
  Launch* launch = nullptr;
  Handle stream = nullptr;
  const Kernel* kernel = nullptr;
  void* slot = nullptr;
  bool was_accepted = false;
  std::minstd_rand random;
};
thread_local ThisThread here;

// At random, so that the choice cannot fall into step with the program's loop.
bool is_to_be_timed(Timing& timing) {
  return timing.launches++ < kAlwaysTimed || timing.last_seconds >= kWorthTimingSeconds ||
         here.random() % kTimedOneIn == 0;
}

}  // namespace

const Kernel* Launches::kernel_of_this_thread() { return here.kernel; }

std::optional<void*> Launches::slot_of_this_thread() {
  return here.launch ? std::optional(here.slot) : std::nullopt;
}

void Launches::before(const ApiCall& call) {
  const LaunchCall wanted = launch_of(call);
  if (!call.context || !wanted.code) return;
  const OurCalls ours(program_captures);
  if (!here.context || here.context->destroyed || here.context->handle != call.context) {
    here.context = &context_of(call.context);
  }
  Context& context = *here.context;
  const std::shared_ptr<Function> function = function_of(context, wanted, call);
  here.kernel = function->kernel;
  here.was_accepted = false;
  if (is_captured(wanted.stream)) {
    if (function->module) patcher_.keep_for_graph(*function->module);
    return;
  }
  const char* why_no_count = patcher_.is_on() ? patcher_.admit(*function, wanted, context) : "off";

  const Handle key = wanted.stream == kPerThreadStream ? &here : wanted.stream;
  std::unique_lock<std::mutex> lock(contexts_.mutex);
  Queue& queue = context.queues[key];
  Launch& launch = queue.launches.emplace_back();
  launch.id = ++last_id_;
  lock.unlock();

  launch.function = function;
  launch.grid = wanted.grid;
  launch.why_no_count = why_no_count;
  if (!why_no_count) here.slot = ready_counter(context, queue, launch, wanted);
  launch.timed = is_to_be_timed(function->timing_of(wanted.grid)) || here.slot;
  if (last_stream_.exchange(key) != key || launch.timed) {
    launch.start = record_event(context, launch.timed, wanted.stream);
  }
  here.launch = &launch;
  here.stream = wanted.stream;
  launch.stage = Launch::Stage::launching;
}

bool Launches::after(const ApiCall& call) {
  here.slot = nullptr;
  Launch* launch = std::exchange(here.launch, nullptr);
  if (!launch) return false;
  const OurCalls ours(program_captures);
  bool is_first = false;
  here.was_accepted = launch->accepted = *call.result == 0;
  if (launch->accepted) {
    ++launch->function->kernel->launches;
    ledger_.latest = launch->function->kernel;
    is_first = ledger_.launched++ == 0;
  }
  launch->end = record_event(*here.context, launch->timed, here.stream);
  launch->stage = Launch::Stage::submitted;
  return is_first;
}

void Launches::forget_functions(Handle unloaded) {
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  for (const auto& [handle, context] : contexts_.by_handle) {
    auto& functions = context->functions;
    for (auto entry = functions.begin(); entry != functions.end();) {
      const bool goes = !unloaded || entry->second->unloaded_with == unloaded;
      entry = goes ? functions.erase(entry) : std::next(entry);
    }
  }
}

void Launches::forget_module(Handle context, Handle module) {
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  const auto found = contexts_.by_handle.find(context);
  if (found == contexts_.by_handle.end()) return;
  const auto unloaded = found->second->modules.extract(module);
  if (unloaded) unloaded.mapped()->unloaded = true;
}

bool Launches::is_captured(Handle stream) const {
  int status = 0;
  return program_captures && (driver().capture_status(stream, &status) != 0 || status != 0);
}

Context& Launches::context_of(Handle handle) {
  int device = 0, multiprocessors = 0;
  if (driver().current_device(&device) == 0) {
    ledger_.note_device(device);
    driver().device_attribute(&multiprocessors, kMultiprocessorCount, device);
  }
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  Context*& context = contexts_.by_handle[handle];
  if (!context) {
    context = &contexts_.all.emplace_back();
    context->handle = handle;
    context->multiprocessors = multiprocessors;
  }
  return *context;
}

std::shared_ptr<Function> Launches::function_of(Context& context, const LaunchCall& launch,
                                                const ApiCall& call) {
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    const auto known = context.functions.find(launch.code);
    if (known != context.functions.end()) return known->second;
  }
  auto function = std::make_shared<Function>();
  Handle module = nullptr;
  function->signature = "CUDA graph";
  if (!launch.is_graph) {
    function->handle = launch.code;
    if (driver().module_of(&module, launch.code) &&
        !driver().function_of_kernel(&function->handle, launch.code)) {
      driver().module_of(&module, function->handle);
    }
    // This loads the code now, so that loading is not timed as the kernel's own.
    int unused = 0;
    driver().blocks_per_multiprocessor(&unused, function->handle, 1, 0);
    const char* symbol = nullptr;
    if (!driver().function_name || driver().function_name(&symbol, function->handle)) {
      symbol = call.symbol;
    }
    function->signature = symbol ? demangled(symbol) : "unnamed kernel";
  }
  function->unloaded_with = launch.is_graph ? launch.code : module;
  function->kernel = &ledger_.kernel(function->signature);

  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  if (module && patcher_.is_on()) {
    std::shared_ptr<Module>& known = context.modules[module];
    if (!known) (known = std::make_shared<Module>())->handle = module;
    function->module = known;
  }
  return context.functions.try_emplace(launch.code, function).first->second;
}

void* Launches::ready_counter(Context& context, Queue& queue, Launch& launch,
                              const LaunchCall& wanted) {
  std::unique_lock<std::mutex> lock(contexts_.mutex);
  if (!queue.counter && !context.spare_counters.empty()) {
    queue.counter = std::move(context.spare_counters.back());
    context.spare_counters.pop_back();
  } else if (!queue.counter && context.counters++ < kMaxCounters) {
    lock.unlock();
    std::unique_ptr<BlockCounter> fresh = BlockCounter::allocate();
    lock.lock();
    if (!queue.counter) queue.counter = std::move(fresh);
  }
  BlockCounter* counter = queue.counter.get();
  lock.unlock();

  void* slot = counter ? counter->clear_for(launch.id, launch.grid, wanted.stream) : nullptr;
  if (!slot) {
    launch.why_no_count = "memory";
    return nullptr;
  }
  int resident = 0;
  driver().blocks_per_multiprocessor(&resident, launch.function->handle,
                                     static_cast<int>(wanted.threads), wanted.shared_bytes);
  launch.fits_at_once =
      launch.grid.count() <= static_cast<Count>(resident * context.multiprocessors);
  launch.counter = counter;
  return slot;
}

Handle Launches::record_event(Context& context, bool timed, Handle stream) {
  Handle event = nullptr;
  std::vector<Handle>& spare = context.spare_events[timed];
  std::unique_lock<std::mutex> lock(contexts_.mutex);
  if (!spare.empty()) {
    event = spare.back();
    spare.pop_back();
  }
  lock.unlock();
  if (!event && driver().create_event(&event, timed ? 0 : kDisableTiming)) return nullptr;
  const int status = driver().record_event(event, stream);
  if (status == 0) return event;
  if (status == kInvalidHandle && here.was_accepted) {
    ledger_.note_unseen(
        "the program launches in a stream of another context, where we cannot follow");
  }
  lock.lock();
  spare.push_back(event);
  return nullptr;
}

}  // namespace inject
