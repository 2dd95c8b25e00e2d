#include "watcher.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <warpwatch/detail/why/debugger.hpp>

#include "../support/prompt_wake.hpp"
#include "clock.hpp"
#include "nccl/record.hpp"

namespace inject {
namespace {

using warpwatch::detail::is_debugger_announced;
using warpwatch::detail::system::environment;
using warpwatch::detail::system::name_this_thread;

constexpr double kReportSeconds = 0.1;
/// A call that has not returned after this many naps is waiting, and the debugger may come.
constexpr auto kDrainNap = std::chrono::milliseconds(10);
constexpr int kMostDrainNaps = 25;
/// Smaller copies are not timed: they take little longer than a launch.
constexpr Count kTimedCopyBytes = 1 << 20;
/// A smaller copy costs what a launch or a wait does, and not the time of its bytes.
constexpr Count kLargeCopyBytes = 64 << 10;

HostCall kind_of_copy(const Hook& hook, Count bytes) {
  if (bytes < kLargeCopyBytes) return hook.writes_host ? HostCall::wait : HostCall::launch;
  if (!hook.is_async) return HostCall::copy;
  // An asynchronous copy returns at once, unless the host's side is pageable.
  return hook.reads_host || hook.writes_host ? HostCall::pageable_copy : HostCall::launch;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

}  // namespace

Watcher::Watcher()
    : dir_(environment("WARPWATCH_EXEC")),
      patcher_(
          sanitizer_,
          {environment("WARPWATCH_EXEC_PATCH"), lines_of(environment("WARPWATCH_EXEC_KERNELS")),
           dir_ + '/' + std::to_string(getpid()) + ".sdk"},
          [this] { poller_.poll(); }) {
  if (!socket_.connect(dir_ + "/socket")) return;
  is_on_ = driver().is_recent();
  if (is_on_) nccl::record().follow(contexts_);
  if (!is_on_) stats_.note_unseen("the NVIDIA driver is older than 525");
  report();
}

void Watcher::note_driver_start(bool was_hooked, void* (*block_slot)()) {
  if (!was_hooked) {
    stats_.note_unseen(
        "a process reaches the driver past Warpwatch. It may have dropped LD_PRELOAD, or load its "
        "libraries with RTLD_DEEPBIND");
    report();
  } else if (is_on_ && patcher_.is_on()) {
    sanitizer_.subscribe(lines_of(environment("WARPWATCH_EXEC_SANITIZERS")), block_slot);
  }
}

void Watcher::handle_call(ThreadState& thread, const Call& call) {
  if (has_given_up_.load(std::memory_order_relaxed)) return void(call.make());
  std::string subject;
  if (const int status = make(thread, call, subject)) note_failure(call.hook, status, subject);
}

int Watcher::make(ThreadState& thread, const Call& call, std::string& subject) {
  const Kind kind = call.hook.kind;
  switch (kind) {
    case Kind::launch:
    case Kind::configured_launch:
    case Kind::graph_launch:
      return launch(thread, call, subject);
    case Kind::legacy_launch:
      stats_.note_unseen("the program launches with " + call.hook.name() +
                         ", which we cannot follow");
      break;
    case Kind::copy:
    case Kind::copy_2d:
    case Kind::copy_3d:
    case Kind::copy_batch:
      return copy(thread, call);
    case Kind::sync_context:
    case Kind::sync_stream:
      thread.note_wait(false);
      return launches_.wait(thread, call, kind == Kind::sync_stream ? call.stream(0) : nullptr);
    case Kind::sync_event:
      thread.note_wait(false);
      break;
    case Kind::allocate:
    case Kind::allocate_rows:
    case Kind::map:
    case Kind::release:
      if (Context* context = call.make() == 0 ? launches_.context_of(thread) : nullptr)
        memory_.take(call, *context, contexts_.open_captures == 0);
      return call.status;
    case Kind::stream_wait:
    case Kind::event_wait:
      if (kind == Kind::event_wait && collective_hint.uses_one_stream) break;
      launches_.note_stream_wait(thread, call.stream(call.hook.second),
                                 kind == Kind::event_wait ? Wait::stream : Wait::unseen);
      break;
    case Kind::destroy_stream:
      return end_stream(thread, call);
    case Kind::begin_capture: {
      patcher_.begin_capture(launches_.context_of(thread));
      const auto paused = poller_.pause(false);
      ++contexts_.open_captures;
      ++changes.to_streams;
      break;
    }
    case Kind::instantiate_graph:
    case Kind::update_graph:
      return instantiate_graph(thread, call);
    case Kind::destroy_graph:
      nccl::record().forget_graph(call.pointer(0));
      break;
    case Kind::unload:
    case Kind::unload_library: {
      const Handle unloaded = kind == Kind::unload ? call.pointer(0) : nullptr;
      if (Context* context = patcher_.is_on() ? launches_.context_of(thread) : nullptr) {
        patcher_.note_unloading(unloaded, *context);
      }
      functions_.forget(unloaded);
      nccl::record().forget_graph(unloaded);
      break;
    }
    case Kind::retain_device:
    case Kind::create_context:
      thread.forget_handles();  // a new context can have the handle of one that has ended
      break;
    case Kind::destroy_context:
    case Kind::release_device:
      thread.forget_handles();
      return end_context(call);
    default:
      break;
  }

  int capture = 0;
  const bool was_capturing =
      kind == Kind::end_capture && !driver().capture_status(call.stream(0), &capture) && capture;
  const int status = call.make();
  const bool has_ended =
      was_capturing && (driver().capture_status(call.stream(0), &capture) || !capture);
  if (has_ended || (kind == Kind::begin_capture && status != 0)) {
    --contexts_.open_captures;
    patcher_.end_capture();
  }
  if (kind == Kind::clone_graph && status == 0)
    nccl::record().copy_graph(call.pointer(1), *call.pointer<Handle>(0), true);
  if (kind == Kind::add_child_graph && status == 0)
    nccl::record().copy_graph(call.pointer(4), call.pointer(1), false);
  if (kind == Kind::get_symbol && status != 0 && call.pointer(call.hook.first))
    subject = call.pointer<char>(call.hook.first);
  if (status == 0 && (kind == Kind::retain_device || kind == Kind::create_context)) {
    if (kind == Kind::retain_device) {
      stats_.note_device(static_cast<int>(call.uint32(1)));
      launches_.note_context(*call.pointer<Handle>(0));
    } else {
      launches_.context_of(thread);
    }
    if (!stats_.opened.exchange(true)) report();
  }
  return status;
}

int Watcher::launch(ThreadState& thread, const Call& call, std::string& subject) {
  const Work work = launch_of(call, call.hook.kind);
  Kernel* kernel = nullptr;
  const bool replays = work.is_graph && contexts_.open_captures == 0;
  const auto replayed = replays ? nccl::record().replay(work.code, work.stream) : nullptr;
  const int status = work.code ? launches_.submit(thread, call, work, kernel) : call.make();
  if (replayed) nccl::record().settle(replayed, false);
  if (status != 0 && kernel) subject = kernel->name;
  if (status == 0 && !has_launched_.load(std::memory_order_relaxed) &&
      !has_launched_.exchange(true)) {
    on_first_launch();
    report();
  }
  return status;
}

int Watcher::copy(ThreadState& thread, const Call& call) {
  const Count bytes = bytes_copied_by(call);
  thread.copy.store(kind_of_copy(call.hook, bytes), std::memory_order_relaxed);
  if (call.hook.writes_host && bytes < kLargeCopyBytes) thread.note_wait(true);
  Kernel* none = nullptr;
  int status = 0;
  if (bytes < kTimedCopyBytes || call.hook.kind == Kind::copy_batch) {
    status = call.make();
  } else {
    const auto kilobytes = static_cast<unsigned>(std::min<Count>(bytes >> 10, ~0u));
    status = launches_.submit(thread, call,
                              {nullptr, call.stream(call.hook.second), {kilobytes, 1, 1}}, none);
  }
  if (status == 0) stats_.copied_bytes.fetch_add(bytes, std::memory_order_relaxed);
  return status;
}

int Watcher::instantiate_graph(ThreadState& thread, const Call& call) {
  const bool is_update = call.hook.kind == Kind::update_graph;
  if (!call.pointer(1)) return call.make();
  const std::vector<Handle> kernels = is_update && !patcher_.is_on()
                                          ? std::vector<Handle>()
                                          : Functions::kernels_in(call.pointer(1));
  if (Context* context = patcher_.is_on() ? launches_.context_of(thread) : nullptr) {
    std::vector<Module*> modules;
    for (const Handle kernel : kernels) {
      if (Module* module = functions_.module_of(*context, kernel)) modules.push_back(module);
    }
    patcher_.keep_for_graph(modules, *context);
  }
  const int status = call.make();
  if (status != 0) return status;
  const Handle executable = is_update ? call.pointer(0) : *call.pointer<Handle>(0);
  if (!is_update) functions_.note_graph(executable, kernels);
  nccl::record().copy_graph(call.pointer(1), executable, true);
  return status;
}

int Watcher::end_stream(ThreadState& thread, const Call& call) {
  launches_.mark_stream_end(thread, call.stream(0));
  {
    const auto paused = poller_.pause(false);
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (const auto& [id, context] : contexts_.live) {
      const auto queue = context->queues.find(call.pointer(0));
      if (queue != context->queues.end()) queue->second.can_query = false;
    }
  }
  ++changes.to_streams;
  return call.make();
}

int Watcher::end_context(const Call& call) {
  const auto paused = poller_.pause(true);
  const int status = call.make();
  ++changes.to_streams, ++changes.to_functions;
  const bool is_release = call.hook.kind == Kind::release_device;
  if (status == 0) memory_.forget_ended_contexts(is_release ? nullptr : call.pointer(0));
  if (status != 0 || is_release) return status;  // the poller notices if the context has gone
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  for (auto entry = contexts_.live.begin(); entry != contexts_.live.end();) {
    entry =
        entry->second->handle == call.pointer(0) ? contexts_.live.erase(entry) : std::next(entry);
  }
  return status;
}

void Watcher::note_failure(const Hook& hook, int status, const std::string& subject) {
  if (status == kNotReady || status == kDeinitialized) return;
  poller_.poll();  // if a kernel faulted, this records its name
  // NCCL tries its optional kernels and features, and handles those that fail.
  const bool is_nccls = collective_hint.is_in_call || nccl::record().is_making_a_communicator();
  if (is_nccls && status != kOutOfMemory) return;
  // Report at once, since the program may be about to abort.
  if (stats_.note_failure(hook.name(), status, subject)) report();
}

void Watcher::remove_thread(ThreadState& thread) {
  if (has_given_up_ || has_reported_exit_) return;
  if (std::exchange(thread.uses_per_thread_stream, false))
    launches_.mark_stream_end(thread, reinterpret_cast<Handle>(kPerThreadStream));
  threads_.remove(thread);
}

void Watcher::keep_watch() {
  name_this_thread(warpwatch::detail::kWatcherThreadName);
  // Python's sampler wakes at the same tick and may pause the program, so this thread goes first.
  prctl(PR_SET_TIMERSLACK, 1);
  native::wake_promptly(0);
  for (double reported_at = now(); !has_given_up_ && !has_reported_exit_;) {
    const double due = time_of_tick(latest_tick(now()) + 1);
    std::this_thread::sleep_for(warpwatch::detail::Seconds(due - now()));
    if (has_given_up_ || has_reported_exit_) return;
    const Count tick = latest_tick(now());
    const HostCall call = threads_.doing();
    if (is_debugger_announced()) hold_for_debugger();
    if (const auto work = poller_.poll()) marks_.take(tick, *work, call);
    nccl::record().poll(now());
    if (now() - reported_at < kReportSeconds || has_reported_exit_) continue;
    reported_at = now();
    if (socket_.is_drained()) report();
  }
}

void Watcher::hold_for_debugger() {
  // Checked again under the old name, or the next debugger could take this hold for its own.
  do {
    hold.set(true);
    ++changes.to_streams;
    int naps = 0;
    do std::this_thread::sleep_for(kDrainNap);
    while (++naps < kMostDrainNaps && threads_.is_any_in_a_call());
    name_this_thread(warpwatch::detail::kHoldingThreadName);
    warpwatch::detail::wait_out_debugger();
    name_this_thread(warpwatch::detail::kWatcherThreadName);
  } while (is_debugger_announced());
  hold.set(false);
}

void Watcher::report_exit(int code) {
  if (has_given_up_) return;
  poller_.pause(!has_reported_exit_);
  nccl::record().poll(now());
  exit_code_ = code;
  has_reported_exit_ = true;
  report();
}

void Watcher::report() {
  const std::lock_guard<std::mutex> lock(reporting_);
  JsonLine line = stats_.report();
  line.count("pid", static_cast<Count>(getpid())).flag("last", has_reported_exit_);
  threads_.add_to(line.objects("running", poller_.running()), now());
  marks_.add_to(line);
  memory_.add_to(line);
  if (exit_code_ != kNone) line.count("exitCode", static_cast<Count>(exit_code_));
  socket_.send(line);
  if (const auto calls = nccl::record().report(now(), has_reported_exit_)) socket_.send(*calls);
}

}  // namespace inject
