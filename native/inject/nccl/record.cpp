#include "record.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "../clock.hpp"
#include "../driver/driver.hpp"
#include "python_place.hpp"

namespace inject::nccl {
namespace {

using Stage = Submission::Stage;
using Locked = std::lock_guard<Record::Mutex>;

constexpr std::size_t kMostCommunicators = 1024, kMostPendingRequests = 1 << 18, kMostUnplaced = 64;
constexpr std::size_t kReportedCommunicators = 64;
/// Python is asked for a line this often at most, after a burst of one second's worth.
constexpr double kAskSeconds = 0.005, kAskBurstSeconds = 1;
constexpr double kStillSeconds = 1, kMovingReportSeconds = 2;

bool is_default(Handle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= kPerThreadStream;
}

bool makes_communicator(const Request& request) { return request.operation.kind >= Kind::join; }

Stage stage_of(const Submission& submission) {
  const auto all = [&](std::atomic<Count> Queue::*mark) {
    return std::all_of(submission.launches.begin(), submission.launches.end(),
                       [&](const auto& launch) { return launch.queue->*mark >= launch.batch; });
  };
  if (all(&Queue::ended_through)) return Stage::completed;
  const bool has_begun =
      std::any_of(submission.launches.begin(), submission.launches.end(),
                  [](const auto& launch) { return launch.queue->begun_through >= launch.batch; });
  return has_begun ? Stage::running : Stage::queued;
}

}  // namespace

Record& record() {
  static Record& only = *new Record;
  return only;
}

std::shared_ptr<Communicator> Record::add_communicator(Count id, int rank, int size) {
  const Locked locked(mutex_);
  is_used_ = true;
  if (communicators_.size() == kMostCommunicators) {
    const auto closed = std::find_if(communicators_.begin(), communicators_.end(),
                                     [](const auto& one) { return one->is_closed; });
    if (closed == communicators_.end()) return nullptr;
    communicators_.erase(closed);
  }
  return communicators_.emplace_back(std::make_shared<Communicator>(id, rank, size));
}

void Record::name(const std::shared_ptr<Communicator>& communicator, Handle handle) {
  const Locked locked(mutex_);
  if (handle)
    by_handle_[handle] = communicator;
  else
    unnamed_.push_back(communicator);
}

std::shared_ptr<Communicator> Record::find(Handle handle, const Queries& queries) {
  std::unique_lock<Record::Mutex> lock(mutex_);
  auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) {
    // Of several with no handle yet, any could be meant, and a wrong guess would accuse a rank.
    const auto unnamed = std::exchange(unnamed_, {});
    found = by_handle_.emplace(handle, unnamed.size() == 1 ? unnamed[0] : nullptr).first;
  }
  const std::shared_ptr<Communicator> communicator = found->second;
  if (!communicator || communicator->size != kNone || !queries.rank_of || !queries.size_of)
    return communicator;
  lock.unlock();
  int rank = kNone, size = kNone;
  // These ask for the communicator's errors, and that hook would ask them again, without end.
  const bool is_known = inside_nccl([&] {
                          return queries.size_of(handle, &size) || queries.rank_of(handle, &rank);
                        }) == 0;
  lock.lock();
  if (is_known) communicator->rank = rank, communicator->size = size;
  return communicator;
}

void Record::close(Handle handle) {
  settle_all_of(handle);
  const Locked locked(mutex_);
  const auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) return;
  if (found->second) found->second->is_closed = true;
  by_handle_.erase(found);
}

void Record::keep_captured(std::vector<Request>& requests) {
  const auto is_captured = [&](const Request& request) {
    int status = 0;
    Handle graph = nullptr;
    if (makes_communicator(request) || !driver().capture_info ||
        driver().capture_info(request.stream, &status, nullptr, &graph, nullptr, nullptr) ||
        !status)
      return false;
    const Locked locked(mutex_);
    graphs_.capture(graph, request);
    return true;
  };
  requests.erase(std::remove_if(requests.begin(), requests.end(), is_captured), requests.end());
}

Record::Submitted Record::submit(std::vector<Request> requests) {
  const Contexts* contexts = contexts_.load(std::memory_order_acquire);
  if (contexts && contexts->open_captures.load(std::memory_order_relaxed) > 0)
    keep_captured(requests);
  return add(std::move(requests), false);
}

Record::Submitted Record::replay(Handle graph, Handle stream) {
  if (graphs_.is_empty()) return nullptr;
  std::unique_lock<Record::Mutex> lock(mutex_);
  std::vector<Request> requests = graphs_.requests_in(graph);
  lock.unlock();
  for (Request& request : requests) request.stream = stream;
  return add(std::move(requests), true);
}

Record::Submitted Record::add(std::vector<Request> requests, bool is_graph) {
  if (requests.empty()) return nullptr;
  const auto submission = std::make_shared<Submission>();
  submission->requests = std::move(requests);
  submission->is_graph = is_graph;
  static thread_local const auto thread = static_cast<Count>(syscall(SYS_gettid));
  submission->thread = thread;
  if (Contexts* contexts = contexts_.load(std::memory_order_acquire))
    submission->launches_before = contexts->collective_launches.count();
  const double time = now();
  const Request& first = submission->requests[0];
  bool is_one_series = !is_graph, should_time = false, wants_places = false;
  {
    const Locked locked(mutex_);
    is_overrun_ |= (pending_requests_ += submission->requests.size()) > kMostPendingRequests;
    if (is_overrun_) return nullptr;
    for (Request& request : submission->requests) {
      Pattern& pattern = request.communicator->add(request.operation, time);
      if (makes_communicator(request)) ++making_;
      is_one_series &=
          request.operation.is_collective() && request.communicator == first.communicator;
      if (&request == &first) should_time = pattern.should_time(request.operation.number);
      if (time < may_ask_at_ || unplaced_.size() == kMostUnplaced || !pattern.wants_place())
        continue;
      if (!wants_places && !acts_for_main_python_thread()) continue;
      unplaced_.push_back(request);
      wants_places = true;
    }
    if (wants_places) may_ask_at_ = std::max(may_ask_at_, time - kAskBurstSeconds) + kAskSeconds;
    wants_places = wants_places && !std::exchange(awaits_python_, true);
    submission->is_timed = is_one_series && should_time;
    pending_.push_back(submission);
    has_changed_ = true;
  }
  collective_hint.series = is_one_series ? first.communicator->id | 1 : 0;
  collective_hint.is_timed = is_one_series && should_time;
  const auto shares_stream = [&](const Request& one) { return one.stream == first.stream; };
  collective_hint.uses_one_stream =
      is_one_series &&
      std::all_of(submission->requests.begin(), submission->requests.end(), shares_stream);
  if (wants_places) ask_for_places();
  return submission;
}

void Record::ask_for_places() {
  const auto callback = [] { warpwatch::detail::never_throwing([] { record().take_places(); }); };
  if (call_back_from_python(callback)) return;
  const Locked locked(mutex_);
  unplaced_.clear();
  awaits_python_ = false;
}

void Record::take_places() {
  const Place place = current_python_place();
  const Locked locked(mutex_);
  for (const auto& [communicator, operation, stream] : std::exchange(unplaced_, {})) {
    Pattern* pattern = place.line ? communicator->pattern_of(operation) : nullptr;
    if (pattern) pattern->note_place(operation.number, place);
  }
  awaits_python_ = false;
  has_news_ = true;
}

void Record::settle(const Submitted& submission, bool is_in_progress) {
  collective_hint.series = 0;
  collective_hint.is_timed = collective_hint.uses_one_stream = false;
  if (!submission) return;
  const Locked locked(mutex_);
  if (!is_in_progress) return find_launches(*submission);
  submission->is_in_progress = true;
  ++in_progress_;
}

void Record::settle_all_of(Handle handle) {
  if (in_progress_.load(std::memory_order_relaxed) == 0) return;
  const auto communicator = find(handle);
  const Locked locked(mutex_);
  for (const Submitted& submission : pending_) {
    const auto is_its = [&](const Request& one) { return one.communicator == communicator; };
    if (!submission->is_in_progress ||
        std::none_of(submission->requests.begin(), submission->requests.end(), is_its))
      continue;
    submission->is_in_progress = false;
    --in_progress_;
    find_launches(*submission);
  }
}

/// A call with no launch, such as a join, has completed.
void Record::find_launches(Submission& submission) {
  const auto& requests = submission.requests;
  if (Contexts* contexts = contexts_.load(std::memory_order_acquire)) {
    contexts->collective_launches.since(submission.launches_before, [&](const auto& launch) {
      const auto is_its = [&](const Request& one) {
        return !makes_communicator(one) && (one.stream == launch.stream ||
                                            (is_default(one.stream) && is_default(launch.stream)));
      };
      if (std::any_of(requests.begin(), requests.end(), is_its))
        submission.launches.push_back(launch);
    });
  }
  making_ -= static_cast<int>(std::count_if(requests.begin(), requests.end(), makes_communicator));
  submission.stage = Stage::queued;
  has_changed_ = true;
}

void Record::complete(Submission& submission) {
  for (const Request& request : submission.requests)
    request.communicator->complete(request.operation);
  pending_requests_ -= submission.requests.size();
  if (!submission.is_timed || submission.launches.size() != 1) return;
  const auto& [communicator, operation, stream] = submission.requests[0];
  const auto& launch = submission.launches[0];
  Pattern* pattern = communicator->pattern_of(operation);
  const std::lock_guard<SpinLock> lock(launch.queue->lock);
  for (const auto& [batch, seconds] : launch.queue->timed_collectives) {
    if (pattern && batch == launch.batch) pattern->note_time(operation.number, seconds);
  }
}

void Record::copy_graph(Handle from, Handle to, bool replaces) {
  if (graphs_.is_empty() || from == to) return;
  const Locked locked(mutex_);
  if (replaces) graphs_.forget(to);
  graphs_.copy(from, to);
}

void Record::forget_graph(Handle graph) {
  if (graphs_.is_empty()) return;
  const Locked locked(mutex_);
  graphs_.forget(graph);
}

void Record::poll(double time) {
  if (!is_used_) return;
  std::vector<Submitted> completed;  // freed after the lock, which every call takes
  const Locked locked(mutex_);
  for (Submitted& submission : pending_) {
    if (submission->stage == Stage::on_host) continue;
    const Stage stage = stage_of(*submission);
    has_changed_ |= std::exchange(submission->stage, stage) != stage;
    if (stage != Stage::completed) continue;
    complete(*submission);
    completed.push_back(std::move(submission));
  }
  pending_.erase(std::remove(pending_.begin(), pending_.end(), nullptr), pending_.end());
  if (std::exchange(has_changed_, false)) changed_at_ = time, has_news_ = true;
}

std::optional<JsonLine> Record::report(double time, bool is_last) {
  if (!is_used_) return std::nullopt;
  const Locked locked(mutex_);
  const bool is_still = time - changed_at_ >= kStillSeconds;
  const bool is_due =
      is_still != was_reported_still_ ||
      (has_news_ && (is_still || is_last || time - reported_at_ >= kMovingReportSeconds));
  if (!is_due) return std::nullopt;
  was_reported_still_ = is_still;
  reported_at_ = time;
  has_news_ = false;

  std::vector<Count> blocked_threads;
  for (const auto& communicator : communicators_) communicator->begin_report();
  for (const Submitted& submission : pending_) {
    const bool is_on_host = submission->stage == Stage::on_host;
    if (is_on_host) blocked_threads.push_back(submission->thread);
    // A call that waits on the host behind an earlier one may only be waiting for room in the
    // stream.
    const auto is_first = [](const Request& one) {
      return one.communicator->begun_but_unfinished(one.operation) == 0;
    };
    const auto& requests = submission->requests;
    const bool has_begun = submission->stage == Stage::running ||
                           (is_on_host && std::all_of(requests.begin(), requests.end(), is_first));
    for (const auto& [communicator, operation, stream] : requests)
      communicator->note_pending(operation, has_begun, is_on_host, submission->is_graph);
  }
  std::vector<Communicator*> known;
  for (const auto& communicator : communicators_) {
    if (communicator->size > 1 && !is_overrun_) known.push_back(communicator.get());
  }
  std::stable_partition(known.begin(), known.end(), [](auto* one) { return !one->is_closed; });
  known.resize(std::min(known.size(), kReportedCommunicators));
  std::vector<JsonLine> lines;
  for (Communicator* communicator : known) lines.push_back(communicator->report(time));
  return JsonLine("nccl")
      .seconds("age", time - changed_at_)
      .flag("isStill", is_still || is_last)
      .counts("blockedThreads", blocked_threads)
      .objects("communicators", lines);
}

}  // namespace inject::nccl
