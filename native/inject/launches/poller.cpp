#include "poller.hpp"

#include <algorithm>

#include "../clock.hpp"

namespace inject {
namespace {

constexpr std::size_t kReportedRunning = 8, kReportedCandidates = 24, kMostTimedCollectives = 64;
/// A launch's time is credited up to two polls after it was spent.
constexpr double kLateCreditSeconds = 0.1;
/// A pair of events around an empty launch measures about kLatencySeconds.
constexpr float kLatencySeconds = 3e-6f, kShortestSeconds = 1e-6f;
/// The measures of one short kernel lie up to this far apart.
constexpr float kNoiseSeconds = 20e-6f;
constexpr double kBehindSeconds = 0.05;
/// A stream counts as busy for about this much longer than a lone kernel in it runs.
constexpr double kGapSeconds = 5e-6;

using Locked = std::lock_guard<SpinLock>;

double usual_of(const Timing* timing) { return std::max(0.0f, timing->usual_seconds.load()); }

/// The batches from `first` on that have no event between them, and so cannot be told apart.
std::vector<Batch*> group_from(const std::vector<Batch*>& all, std::size_t first,
                               std::size_t limit) {
  std::vector<Batch*> group{all[first]};
  for (auto at = first + 1; at < limit && !group.back()->end && !all[at]->awaits_start; ++at)
    group.push_back(all[at]);
  return group;
}

void note_measure(Timing& timing, float seconds) {
  // A first launch pays for setting up, and any launch may meet a hiccup on the host.
  const unsigned timed = ++timing.timed;
  const float usual = timing.usual_seconds, weight = 1.0f / static_cast<float>(std::min(timed, 8u));
  timing.usual_seconds = timed == 1   ? seconds
                         : timed <= 3 ? std::min(usual, seconds)
                                      : usual + weight * (std::min(seconds, 4 * usual) - usual);
  const bool was_short = timing.last_seconds.exchange(seconds) < kAlwaysTimed;
  // Journals must learn when a function takes far longer than they have it down for.
  float& remembered = timing.remembered_seconds;
  const bool has_grown = timing.usual_seconds > 2 * remembered + kNoiseSeconds;
  remembered =
      has_grown ? timing.usual_seconds.load() : std::min<float>(remembered, timing.usual_seconds);
  if (was_short && (has_grown || seconds >= kAlwaysTimed)) ++changes.to_functions;
  timing.longest_seconds = std::max(timing.longest_seconds, seconds);
}

}  // namespace

void Poller::Round::credit(const Timing& timing, double seconds, double age) {
  Kernel* kernel = timing.function->kernel;
  if (kernel) kernel->seconds = kernel->seconds + seconds;
  // A graph with a collective in it also works, for about as long as it usually takes.
  const bool waits = timing.function->is_collective &&
                     (kernel->graph_kernels.empty() || age > 2 * usual_of(&timing));
  (waits ? collective_seconds : kernel ? worked_seconds : copy_seconds) += seconds;
}

Poller::Poller(Contexts& contexts, GpuStats& stats, WrapperSocket& socket, Patcher& patcher)
    : contexts_(contexts), stats_(stats), socket_(socket), patcher_(patcher), polled_at_(now()) {}

std::optional<GpuWork> Poller::poll() {
  const std::unique_lock<std::recursive_mutex> lock(polling_, std::try_to_lock);
  return lock ? std::optional(poll_all()) : std::nullopt;
}

std::unique_lock<std::recursive_mutex> Poller::pause(bool polls_first) {
  std::unique_lock<std::recursive_mutex> lock(polling_);
  if (polls_first) poll_all();
  return lock;
}

std::vector<JsonLine> Poller::running() {
  const std::lock_guard<std::mutex> lock(running_mutex_);
  return running_;
}

GpuWork Poller::poll_all() {
  std::vector<std::pair<Context*, Queue*>> queues;
  std::vector<Timing*> uncounted;
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (const auto& [id, context] : contexts_.live) {
      for (auto& [stream, queue] : context->queues) {
        const Locked locked(queue.lock);
        contexts_.catch_up(queue);
        uncounted.insert(uncounted.end(), queue.uncounted.begin(), queue.uncounted.end());
        queue.uncounted.clear();
        if (!queue.batches.empty())
          queues.emplace_back(context, &queue);
        else if (queue.counter)
          context->spare_counters.push_back(std::move(queue.counter));
      }
    }
  }

  for (auto same = uncounted.begin(); same != uncounted.end();) {
    const auto other =
        std::find_if(same, uncounted.end(), [&](Timing* one) { return one != *same; });
    stats_.note_launches(*(*same)->function->kernel, static_cast<Count>(other - same));
    same = other;
  }

  const double time = now();
  Round round{time, time - std::exchange(polled_at_, time)};
  for (const auto& [context, queue] : queues) {
    unsigned long long id = 0;
    Handle popped = nullptr;
    if (driver().context_id(context->handle, &id) || id != context->id) {
      // The context has been reset, and its events are gone.
      const std::lock_guard<std::mutex> lock(contexts_.mutex);
      contexts_.live.erase(context->id);
    } else if (!driver().push_context(context->handle)) {
      const RelaxedCapture relaxed;
      poll_queue(*context, *queue, round);
      driver().pop_context(&popped);
    }
  }

  // Kernels side by side keep the GPU busy for no longer than the time that has passed.
  uncredited_seconds_ = std::min(uncredited_seconds_, kLateCreditSeconds) + round.window;
  const double busy = std::clamp(round.worked_seconds, 0.0, uncredited_seconds_);
  uncredited_seconds_ -= busy;
  stats_.busy_seconds = stats_.busy_seconds + busy;
  stats_.copy_seconds = stats_.copy_seconds + std::max(0.0, round.copy_seconds);
  stats_.collective_seconds = stats_.collective_seconds + std::max(0.0, round.collective_seconds);

  // A stream may wait for the legacy stream with no call that says so, and then that one's launch
  // is the earlier.
  std::sort(round.heads.begin(), round.heads.end(), [](const Head& a, const Head& b) {
    return a.begun != b.begun ? a.begun < b.begun : a.id < b.id;
  });
  const std::lock_guard<std::mutex> lock(running_mutex_);
  running_.clear();
  for (Head& head : round.heads) {
    if (running_.size() < kReportedRunning) running_.push_back(std::move(head.line));
  }
  return round.work;
}

void Poller::poll_queue(Context& context, Queue& queue, Round& round) {
  // The pointers stay valid: only the polling thread removes batches, and adding one moves none.
  Batches all;
  {
    const Locked locked(queue.lock);
    queue.batches.back().is_sealed = true;
    for (Batch& batch : queue.batches) all.push_back(&batch);
  }
  const auto in_call =
      std::find_if(all.begin(), all.end(), [](Batch* one) { return one->in_call > 0; });
  const Batches submitted(all.begin(), in_call);
  Progress progress = progress_of(queue, submitted);
  if (progress.error == kDeinitialized) return;

  for (std::size_t at = 0; at < progress.ended;) {
    const Batches group = group_from(all, at, progress.ended);
    retire(queue, group, round);
    at += group.size();
  }
  std::size_t gone = progress.ended;
  if (progress.error) {
    note_fault(context, queue, {submitted.begin() + static_cast<long>(gone), submitted.end()},
               progress.error);
    gone = submitted.size();
  } else if (gone < all.size()) {
    // Under CUDA_LAUNCH_BLOCKING a kernel runs inside its launch call.
    const bool may_query = queue.can_query && contexts_.open_captures == 0;
    progress.is_busy |= gone == submitted.size() && all[gone]->start;
    progress.is_busy |=
        gone == submitted.size() && may_query && driver().query_stream(queue.stream) == kNotReady;
    if (progress.is_busy) report_running(queue, group_from(all, gone, all.size()), round);
  }
  if (gone == 0) return;

  queue.is_behind = false;
  queue.ended_through = all[gone - 1]->id;
  for (std::size_t at = 0; at < gone; ++at) {
    for (const Timing* timing : all[at]->launches) patcher_.note_end(*timing, context);
    if (!all[at]->start && !all[at]->end) continue;
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (const Handle event : {all[at]->start.load(), all[at]->end.load()}) {
      if (event) context.spare_events[all[at]->is_timed].push_back(event);
    }
  }
  for (std::size_t at = 0; at < gone; ++at) {
    const Locked locked(queue.lock);  // taken for each batch, so that no launch waits long
    queue.batches.pop_front();
  }
}

Poller::Progress Poller::progress_of(Queue& queue, const Batches& batches) {
  Progress progress;
  while (progress.ended < batches.size() && batches[progress.ended]->id <= queue.waited_for)
    ++progress.ended;

  // Each event, with how many batches have ended once it completes. Events complete in order.
  std::vector<std::pair<Handle, std::size_t>> events;
  for (std::size_t at = progress.ended; at < batches.size(); ++at) {
    if (batches[at]->start && at > progress.ended) events.emplace_back(batches[at]->start, at);
    if (batches[at]->end) events.emplace_back(batches[at]->end, at + 1);
  }
  const auto is_complete = [&](int status) {
    if (status != 0 && status != kNotReady) progress.error = status;
    return status == 0;
  };
  const auto pending = std::partition_point(events.begin(), events.end(), [&](const auto& event) {
    return is_complete(driver().query_event(event.first));
  });
  if (pending != events.begin()) progress.ended = std::prev(pending)->second;
  progress.is_busy = pending != events.end();
  if (progress.is_busy || progress.ended == batches.size() || !queue.can_query ||
      contexts_.open_captures > 0) {
    return progress;
  }
  progress.is_busy = !is_complete(driver().query_stream(queue.stream));
  if (!progress.is_busy) progress.ended = batches.size();
  return progress;
}

// After a fault every call returns the error, so the kernel is named only if no other was in
// flight.
void Poller::note_fault(Context& context, Queue& queue, const Batches& unfinished, int error) {
  std::vector<const Kernel*> suspects;
  for (Batch* batch : unfinished) {
    send_blocks(*batch, batch->credited_seconds, "failed");
    for (const Timing* timing : batch->launches) suspects.push_back(timing->function->kernel);
  }
  if (std::exchange(context.has_sticky_error, true)) return;
  bool is_known = !suspects.empty() && suspects[0] &&
                  std::equal(suspects.begin() + 1, suspects.end(), suspects.begin());
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (auto& [stream, other] : context.queues) {
      const Locked locked(other.lock);
      is_known &= &other == &queue || other.batches.empty();
    }
  }
  stats_.note_failure("kernel", error, is_known ? suspects[0]->name : "");
}

void Poller::retire(Queue& queue, const Batches& group, Round& round) {
  Batch& first = *group[0];
  float ms = 0;
  const bool is_measured = first.is_timed && first.start && first.end &&
                           first.launches.size() == 1 &&
                           !driver().elapsed_ms(&ms, first.start, first.end);
  if (is_measured) {
    Timing& timing = *first.launches[0];
    const float seconds = std::max(kShortestSeconds, ms / 1000 - kLatencySeconds);
    note_measure(timing, seconds);
    round.credit(timing, seconds - first.credited_seconds);
    if (first.is_timed_for_record) {
      const Locked locked(queue.lock);
      if (queue.timed_collectives.size() == kMostTimedCollectives)
        queue.timed_collectives.pop_front();
      queue.timed_collectives.emplace_back(first.id, seconds);
    }
    ++timing.finished;
    stats_.finished += timing.function->kernel != nullptr;
    return send_blocks(first, seconds, "done");
  }

  double expected = 0;
  Count launches = 0, kernels = 0;
  for (const Batch* batch : group) {
    for (const Timing* timing : batch->launches) expected += usual_of(timing), ++launches;
  }
  // If the group ran far longer than expected, any launch may be the cause, so all are timed again.
  const double seen = first.credited_seconds;
  const bool were_slow = seen > std::max(kBehindSeconds, 2 * expected);
  for (const Batch* batch : group) {
    for (Timing* timing : batch->launches) {
      const Function& function = *timing->function;
      const double seconds = were_slow ? seen / static_cast<double>(launches) : usual_of(timing);
      round.credit(*timing, seconds - seen / static_cast<double>(launches));
      ++timing->finished;
      if (function.kernel && !function.kernel->estimated) function.kernel->estimated = true;
      kernels += function.kernel != nullptr;
      if (!were_slow) continue;
      timing->to_time = 1;
      timing->longest_seconds = std::max(timing->longest_seconds, static_cast<float>(seen));
    }
  }
  if (were_slow) ++changes.to_functions;
  stats_.finished += kernels;
  send_blocks(first, seen, "done");
}

void Poller::report_running(Queue& queue, const Batches& group, Round& round) {
  Batch& first = *group[0];
  const Handle start = first.start;
  const bool waits = !first.seen_running_at && first.awaits_start &&
                     (start ? driver().query_event(start) != 0 : first.in_call > 0);
  if (waits && (first.wait != Wait::stream || !start)) return;
  std::optional<double>& since = waits ? first.seen_waiting_at : first.seen_running_at;
  if (!since) since = round.now;
  const double age = round.now - *since, worked = waits ? 0 : age;
  std::vector<const Timing*> launches;
  const char* why = nullptr;
  Grid grid;
  bool is_counted = false;
  {
    const Locked locked(queue.lock);
    for (const Batch* batch : group)
      launches.insert(launches.end(), batch->launches.begin(), batch->launches.end());
    why = group.back()->why_no_count;
    grid = group.back()->grid;
    is_counted = first.counter != nullptr;
  }
  if (launches.empty()) return;
  if (!waits) queue.begun_through = group.back()->id;
  if (!waits) round.work = std::max(round.work, work_among(launches, group.back()->end));
  if (worked > kBehindSeconds && !group.back()->end && !queue.is_behind.exchange(true))
    ++changes.to_streams;

  const double share = (worked - std::exchange(first.credited_seconds, worked)) /
                       static_cast<double>(launches.size());
  std::vector<std::string> names;
  double usual = 0, longest = 0;
  Count times = ~Count{0};
  const Function* named = nullptr;
  for (const Timing* timing : launches) {
    const Function& function = *timing->function;
    round.credit(*timing, share, worked);
    usual += usual_of(timing);
    longest += timing->longest_seconds;
    times = std::min(times, timing->timed > 0 ? timing->finished : 0);
    if (!function.kernel) continue;
    if (!named) named = &function;
    const bool is_new = std::find(names.begin(), names.end(), function.kernel->name) == names.end();
    if (is_new && names.size() < kReportedCandidates) names.push_back(function.kernel->name);
  }

  JsonLine line;
  line.count("launch", first.id)
      .seconds("age", age)
      .text("name", named ? named->kernel->name : "copy");
  line.flag("isCopy", !named).flag("waitsForStream", waits);
  line.flag("isCollective", named && named->is_collective);
  line.count("times", times).number("usualSeconds", usual).number("longestSeconds", longest);
  if (names.size() > 1) line.texts("oneOf", names);
  if (named) line.texts("holds", named->kernel->graph_kernels);
  if (names.size() == 1 && named->kernel->name != "CUDA graph")
    line.counts("grid", {grid.x, grid.y, grid.z});
  const Begun begun = waits ? Begun::no : first.awaits_start ? Begun::surely : Begun::perhaps;
  round.heads.push_back({begun, first.id, line.text_if_any("why", why ? why : "")});
  if (is_counted && worked > 0 && socket_.is_drained()) {
    if (!first.block_lines) first.block_lines = std::make_unique<warpwatch::detail::BlockLines>();
    send_blocks(first, age, "");
  }
}

// Launches with no event between them cannot be told apart, so one is drawn by its usual time. A
// backlog runs back to back. Otherwise the GPU keeps up with the host, and waits before each.
GpuWork Poller::work_among(const std::vector<const Timing*>& launches, bool is_backlog) {
  const double gap = is_backlog ? 0 : kGapSeconds;
  double sum = 0;
  for (const Timing* timing : launches) sum += usual_of(timing) + gap;
  double left = std::uniform_real_distribution<double>(0, sum)(random_);
  const Timing* drawn = launches.back();
  for (const Timing* timing : launches) {
    // One that has not been measured may take any time.
    if (timing->timed == 0 || (left -= usual_of(timing)) < 0) {
      drawn = timing;
      break;
    }
    if ((left -= gap) < 0 && !timing->function->is_collective) return GpuWork::gap;
  }
  const Function& function = *drawn->function;
  if (!function.kernel) return GpuWork::copy;
  return function.is_collective && function.kernel->graph_kernels.empty() ? GpuWork::collective
                                                                          : GpuWork::kernel;
}

void Poller::send_blocks(Batch& launch, double age, const char* outcome) {
  if (!launch.block_lines || launch.launches.empty()) return;
  const bool has_ended = *outcome != '\0';
  const Count done = launch.counter->finished(launch.grid);
  const auto marks = launch.counter->marks(launch.grid);
  std::optional<JsonLine> map;
  if (marks.marks && (launch.block_lines->is_due(age, done) || has_ended)) {
    map = launch.block_lines->line(marks, age, done);
  }

  // Checked after reading: the stream's next launch clears the marks as soon as this one ends.
  const bool owns_marks =
      launch.counter->was_last_used_by(launch.id) ||
      (!has_ended && launch.end && driver().query_event(launch.end) == kNotReady);
  if (!owns_marks && !has_ended) return;
  JsonLine line("blocks");
  line.count("launch", launch.id)
      .text("name", launch.launches[0]->function->kernel->name)
      .seconds("age", age);
  line.counts("grid", {launch.grid.x, launch.grid.y, launch.grid.z})
      .text_if_any("outcome", outcome);
  if (owns_marks) line.count("done", done);
  if (owns_marks && map) line.object("map", *map);
  socket_.send(line);
}

}  // namespace inject
