// The entry of the library that the CUDA driver loads from CUDA_INJECTION64_PATH. It watches a
// program that knows nothing of us, and reports to `warpwatch exec`.
#include <pthread.h>
#include <unistd.h>

#include "clock.hpp"
#include "late_profiler.hpp"
#include "launches.hpp"
#include "poller.hpp"

namespace inject {
namespace {

using warpwatch::detail::never_throwing;
using warpwatch::detail::system::environment;

constexpr double kReportSeconds = 0.1;
constexpr unsigned kRoutineCalls = 200;
constexpr auto kBusyPoll = std::chrono::milliseconds(16), kIdlePoll = std::chrono::milliseconds(50);

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

struct Watcher {
  const std::string dir = environment("WARPWATCH_EXEC");
  const pid_t pid = getpid();
  Channel channel;
  Tool tool;
  Ledger ledger;
  Contexts contexts;
  Poller poller{contexts, ledger, channel};
  Patcher patcher{
      tool,
      {environment("WARPWATCH_EXEC_PATCH"), lines_of(environment("WARPWATCH_EXEC_KERNELS")),
       dir + '/' + std::to_string(pid) + ".sdk"},
      [this] { poller.poll(); }};
  Launches launches{contexts, ledger, patcher};
  std::atomic<bool> exiting{false}, subscribed{false}, heard{false};
  std::mutex reporting;

  void report() {
    const OurCalls ours(false);
    const std::lock_guard<std::mutex> lock(reporting);
    channel.send(ledger.report()
                     .count("pid", static_cast<Count>(pid))
                     .flag("last", exiting)
                     .objects("running", poller.running()));
  }
};

/// Never destroyed: callbacks still come while the process exits.
Watcher* watcher = nullptr;

/// A signal handler may call exit() while this thread holds our locks, and a forked child has
/// copies of other threads' locks. Neither may take one.
thread_local bool in_callback = false;
bool is_forked_child = false;

/// The driver's failures inside a runtime call are the runtime's own business.
thread_local unsigned open_runtime_call = 0;

// A tool library that does not suit the driver can take a subscriber and then tell it nothing.
void check_that_we_hear() {
  const OurCalls ours(false);
  int devices = 0, active = 0;
  unsigned flags = 0;
  if (watcher->heard || driver().device_count(&devices)) return;
  for (int device = 0; device < devices && !active; ++device) {
    driver().primary_state(device, &flags, &active);
  }
  if (active && !watcher->heard) {
    watcher->ledger.note_unseen(
        "NVIDIA's tool library told us of no call. Set CUDA_HOME to a toolkit that suits the "
        "driver");
  }
}

// Before CUDA's own exit handlers, after which our events are gone.
void at_exit() {
  if (in_callback) watcher->exiting = true;
  if (in_callback || is_forked_child) return;
  never_throwing([] {
    if (!watcher->exiting.exchange(true)) {
      watcher->poller.hold();
      watcher->poller.release();
      check_that_we_hear();
    }
    watcher->report();
  });
}

void on_failure(const ApiCall& call) {
  const int code = *call.result;
  if (code == kNotReady || code == kDeinitialized) return;
  const std::string name = public_name_of(call);
  const Kernel* kernel = Launches::kernel_of_this_thread();
  const bool is_launch = kernel && name.find("Launch") != name.npos;
  // At once, since the program may be about to abort.
  if (watcher->ledger.note_failure(name, code, is_launch ? kernel->name : name_sought_by(call))) {
    watcher->report();
  }
}

void on_enter(Kind kind, const ApiCall& call) {
  Launches& launches = watcher->launches;
  if (kind == Kind::launch) launches.before(call);
  if (kind == Kind::copy || kind == Kind::stream_work) launches.note_stream_work();
  if (kind == Kind::begins_capture) {
    launches.program_captures = true;
    const OurCalls ours(true);
    watcher->patcher.begin_capture(call.context ? &launches.context_of(call.context) : nullptr);
  }
  if (kind == Kind::adds_graph_node) watcher->patcher.keep_all_for_graphs();
  if (kind == Kind::unloads_code) launches.forget_functions(code_unloaded_by(call));
  if (kind == Kind::may_end_context) watcher->poller.hold();
}

void on_exit(Kind kind, const ApiCall& call) {
  if (kind == Kind::may_end_context) watcher->poller.release();
  if (kind == Kind::ends_capture || (kind == Kind::begins_capture && *call.result != 0)) {
    watcher->patcher.end_capture();
  }
  if (kind == Kind::copy && *call.result == 0)
    watcher->ledger.copied_bytes += bytes_copied_by(call);
  if (kind == Kind::launch && watcher->launches.after(call)) {
    std::atexit(at_exit);
    watcher->report();
  }
  if (call.context && !watcher->ledger.opened && kind != Kind::may_end_context) {
    watcher->ledger.opened = true;
    const OurCalls ours(false);
    watcher->launches.context_of(call.context);
    watcher->report();
  }
}

std::atomic<unsigned>& successes_of(unsigned runtime_id) {
  static std::atomic<unsigned> successes[1024];
  return successes[runtime_id % std::size(successes)];
}

/// Such a runtime call is muted, to save time. The driver's call under it still shows a failure.
bool is_routine(unsigned runtime_id) { return successes_of(runtime_id) >= kRoutineCalls; }

void on_api_call(Domain domain, unsigned id, const ApiCall& call) {
  if (!watcher->heard) watcher->heard = true;
  const Kind kind = kind_of(domain, id, call.name);
  if (kind == Kind::chatter) {
    if (call.is_exit) watcher->tool.mute(domain, id);
    return;
  }
  if (domain == kRuntimeApi) open_runtime_call = call.is_exit ? 0 : id;
  if (!call.is_exit) return on_enter(kind, call);
  if (!call.result) return;
  on_exit(kind, call);
  if (*call.result != 0 && (open_runtime_call == 0 || is_routine(open_runtime_call)))
    on_failure(call);
  if (domain == kRuntimeApi && *call.result == 0 && ++successes_of(id) >= kRoutineCalls) {
    watcher->tool.mute(domain, id);
  }
}

// These come with the driver's locks held, so they make no call.
void on_resource(unsigned id, const Handle* context_and_module) {
  const Handle context = context_and_module[0];
  if (watcher->tool.is_module_ending(id)) {
    watcher->launches.forget_module(context, context_and_module[1]);
  } else if (watcher->tool.is_context_ending(id)) {
    const std::lock_guard<std::mutex> lock(watcher->contexts.mutex);
    const auto ending = watcher->contexts.by_handle.extract(context);
    if (ending) ending.mapped()->destroyed = true;
  }
}

void on_callback(void*, Domain domain, unsigned id, const void* data) {
  if (in_our_call || in_callback || is_forked_child) return;
  in_callback = true;
  const int error_number = errno;
  never_throwing([&] {
    if (domain == kResource) return on_resource(id, static_cast<const Handle*>(data));
    if (domain != kLaunch) return on_api_call(domain, id, *static_cast<const ApiCall*>(data));
    if (const auto slot = Launches::slot_of_this_thread()) watcher->tool.hand_over(id, data, *slot);
  });
  errno = error_number;
  in_callback = false;
}

void step_aside() {
  if (is_forked_child || !watcher->subscribed.exchange(false)) return;
  watcher->tool.unsubscribe();
  watcher->ledger.note_unseen(
      watcher->tool.can_patch()
          ? "the program started a profiler of its own, which can see no kernels under --blocks"
          : "the program started a profiler of its own, so Warpwatch stepped aside");
  watcher->report();
}

void keep_watch() {
  for (double reported_at = now(); !watcher->exiting;) {
    std::this_thread::sleep_for(watcher->poller.poll() ? kBusyPoll : kIdlePoll);
    if (now() - reported_at < kReportSeconds || watcher->exiting) continue;
    reported_at = now();
    check_that_we_hear();
    if (watcher->channel.is_clear()) watcher->report();
  }
}

// The Sanitizer API costs less, but never lets go for a profiler, and a program that has loaded
// CUPTI may start one. A second copy of CUPTI beside the program's own would not work.
std::vector<std::string> tool_libraries() {
  const std::string sanitizers = environment("WARPWATCH_EXEC_SANITIZERS"), own = loaded_cupti();
  if (own.empty()) return lines_of(sanitizers + '\n' + environment("WARPWATCH_EXEC_CUPTIS"));
  return lines_of(watcher->patcher.is_on() ? sanitizers + '\n' + own : own + '\n' + sanitizers);
}

void start() {
  if (watcher) return;
  watcher = new Watcher;
  if (!watcher->channel.connect(watcher->dir + "/socket")) return;

  const auto refusal = driver().is_recent() ? watcher->tool.subscribe(tool_libraries(), on_callback)
                                            : "the NVIDIA driver is older than 525";
  if (refusal) watcher->ledger.note_unseen(*refusal);
  watcher->report();
  if (refusal) return;
  watcher->subscribed = true;
  yield_to_late_profilers(step_aside);
  std::atexit(at_exit);
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  warpwatch::detail::start_background_thread(keep_watch);
}

}  // namespace
}  // namespace inject

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  warpwatch::detail::never_throwing(inject::start);
  return 1;
}
