#include "poller.hpp"

#include <algorithm>

#include "clock.hpp"

namespace inject {
namespace {

constexpr std::size_t kReportedRunning = 8;
/// A launch's time is credited up to two polls after it was spent.
constexpr double kLateCreditSeconds = 0.1;

JsonLine& describe(JsonLine& line, const Launch& launch, double age) {
  line.count("launch", launch.id).text("name", launch.function->kernel->name).seconds("age", age);
  if (!launch.function->handle) return line;
  return line.counts("grid", {launch.grid.x, launch.grid.y, launch.grid.z});
}

}  // namespace

Poller::Poller(Contexts& contexts, Ledger& ledger, Channel& channel)
    : contexts_(contexts), ledger_(ledger), channel_(channel), polled_at_(now()) {}

bool Poller::poll() {
  const std::unique_lock<std::recursive_mutex> lock(polling_, std::try_to_lock);
  return !lock || poll_all();
}

void Poller::hold() {
  polling_.lock();
  poll_all();
}

std::vector<JsonLine> Poller::running() {
  const std::lock_guard<std::mutex> lock(running_mutex_);
  return running_;
}

bool Poller::poll_all() {
  std::vector<std::pair<Context*, Queue*>> queues;
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (const auto& [handle, context] : contexts_.by_handle) {
      for (auto entry = context->queues.begin(); entry != context->queues.end();) {
        Queue& queue = entry->second;
        if (!queue.launches.empty()) {
          queues.emplace_back(context, &(entry++)->second);
          continue;
        }
        if (queue.counter) context->spare_counters.push_back(std::move(queue.counter));
        entry = context->queues.erase(entry);
      }
    }
  }

  const double time = now();
  Round round{time, time - std::exchange(polled_at_, time)};
  for (const auto& [context, queue] : queues) {
    const OurCalls ours(true);
    Handle popped = nullptr;
    if (driver().push_context(context->handle)) continue;
    poll_queue(*context, *queue, round);
    driver().pop_context(&popped);
  }

  // Kernels side by side keep the GPU busy for no longer than the time that has passed.
  uncredited_seconds_ = std::min(uncredited_seconds_, kLateCreditSeconds) + round.window;
  const double busy = std::clamp(round.worked_seconds, 0.0, uncredited_seconds_);
  uncredited_seconds_ -= busy;
  ledger_.busy_seconds = ledger_.busy_seconds + busy;

  std::sort(round.running.begin(), round.running.end(),
            [](const auto& a, const auto& b) { return a.first > b.first; });
  const std::lock_guard<std::mutex> lock(running_mutex_);
  running_.clear();
  for (auto& [age, line] : round.running) {
    if (running_.size() < kReportedRunning) running_.push_back(std::move(line));
  }
  return !queues.empty();
}

void Poller::poll_queue(Context& context, Queue& queue, Round& round) {
  // Only the thread that polls removes launches, and adding one moves none.
  std::vector<Launch*> launches;
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (Launch& launch : queue.launches) launches.push_back(&launch);
  }
  const auto first = launches.begin();
  const auto unsubmitted = std::find_if(first, launches.end(), [](const Launch* launch) {
    return launch->stage != Launch::Stage::submitted;
  });
  // One whose event could not be recorded is dropped once it is the oldest.
  const auto has_end = [](const Launch* launch) { return launch->end != nullptr; };
  const auto marked = std::find_if(first, unsubmitted, has_end);
  const auto unmarked = std::find_if_not(marked, unsubmitted, has_end);

  // A stream's events complete in order.
  int error = 0;
  auto unfinished = std::partition_point(marked, unmarked, [&](const Launch* launch) {
    const int status = driver().query_event(launch->end);
    if (status != 0 && status != kNotReady) error = status;
    return status == 0;
  });
  if (error == kDeinitialized) return;
  if (error && !std::exchange(context.poisoned, true)) {
    // Every event now gives the error, so the kernel is known only if it was alone.
    std::unique_lock<std::mutex> lock(contexts_.mutex);
    const bool alone = context.queues.size() == 1 && launches.size() == 1;
    lock.unlock();
    ledger_.note_failure("kernel", error, alone ? launches[0]->function->kernel->name : "");
  }
  const auto ended = unfinished;
  if (error) unfinished = unsubmitted;

  for (auto at = first; at != unfinished; ++at) {
    Launch& launch = **at;
    if (at >= marked && at < ended && launch.accepted)
      retire(launch, round);
    else
      tell_of_blocks(launch, launch.credited_seconds, "failed");
    if (launch.function->module) --launch.function->module->in_flight;
    --context.in_flight;
  }
  if (unfinished != launches.end() && !error) watch(**unfinished, round);

  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  for (auto at = first; at != unfinished; ++at) {
    const Launch& launch = queue.launches.front();
    for (const Handle event : {launch.start, launch.end}) {
      if (event) context.spare_events[launch.timed].push_back(event);
    }
    queue.launches.pop_front();
  }
}

void Poller::retire(Launch& launch, Round& round) {
  Kernel& kernel = *launch.function->kernel;
  Timing& timing = launch.function->timing_of(launch.grid);
  double seconds = timing.usual_seconds;
  float ms = 0;
  if (launch.timed && launch.start && !driver().elapsed_ms(&ms, launch.start, launch.end)) {
    timing.last_seconds = seconds = ms / 1000.0;
    // A first launch pays for setting up, and any launch may meet a hiccup on the host.
    const unsigned timed = ++timing.timed;
    const double usual = timing.usual_seconds, weight = 1.0 / std::min(timed, 8u);
    timing.usual_seconds = timed == 1   ? seconds
                           : timed == 2 ? std::min(usual, seconds)
                                        : usual + weight * (std::min(seconds, 4 * usual) - usual);
  } else {
    // It began, and ended, half a poll before we saw it do so.
    if (launch.credited_seconds > 0)
      timing.last_seconds = seconds = launch.credited_seconds + round.window;
    kernel.estimated = true;
  }
  kernel.seconds = kernel.seconds + seconds - launch.credited_seconds;
  round.worked_seconds += seconds - launch.credited_seconds;
  ++ledger_.finished;
  tell_of_blocks(launch, seconds, "done");
}

void Poller::watch(Launch& launch, Round& round) {
  if (launch.stage == Launch::Stage::preparing) return;
  if (!launch.seen_running_at) {
    if (launch.start && driver().query_event(launch.start) != 0) return;
    launch.seen_running_at = round.now;
  }
  const double age = round.now - *launch.seen_running_at;
  Kernel& kernel = *launch.function->kernel;
  kernel.seconds = kernel.seconds + age - launch.credited_seconds;
  round.worked_seconds += age - std::exchange(launch.credited_seconds, age);

  JsonLine line;
  describe(line, launch, age).text_if_any("why", launch.counter ? "" : launch.why_no_count);
  round.running.emplace_back(age, std::move(line));
  if (launch.counter && age > 0 && channel_.is_clear()) {
    if (!launch.block_lines) launch.block_lines = std::make_unique<warpwatch::detail::BlockLines>();
    tell_of_blocks(launch, age, "");
  }
}

void Poller::tell_of_blocks(Launch& launch, double age, const char* outcome) {
  if (!launch.block_lines) return;
  const bool has_ended = *outcome != '\0';
  const Count done = launch.counter->finished(launch.grid);
  const auto marks = launch.counter->marks(launch.grid);
  std::optional<JsonLine> map;
  if (marks.marks && (launch.block_lines->is_due(age, done) || has_ended)) {
    map = launch.block_lines->line(marks, age, done);
  }

  // Asked after reading: the stream's next launch clears the marks as soon as this one ends.
  const bool is_its_own = launch.counter->was_last_used_by(launch.id) ||
                          (!has_ended && launch.stage == Launch::Stage::submitted && launch.end &&
                           driver().query_event(launch.end) == kNotReady);
  if (!is_its_own && !has_ended) return;
  JsonLine line("blocks");
  describe(line, launch, age)
      .flag("fitsAtOnce", launch.fits_at_once)
      .text_if_any("outcome", outcome);
  if (is_its_own) line.count("done", done);
  if (is_its_own && map) line.object("map", *map);
  channel_.send(line);
}

}  // namespace inject
