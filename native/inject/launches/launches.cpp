#include "launches.hpp"

#include <algorithm>

namespace inject {
namespace {

// These are seconds of GPU work.
constexpr float kBetweenEvents = 500e-6f, kBetweenTimings = 4e-3f;
/// Until a function is measured, this many launches each get an event: they may all be long.
constexpr unsigned kMarkedUnmeasured = 1024;
constexpr int kMaxCounters = 16;

constexpr auto kRelaxed = std::memory_order_relaxed;
using Locked = std::lock_guard<SpinLock>;

bool is_per_thread(Handle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream;
}

}  // namespace

/// Lets the thread's next launches go the short way, where all that they need is a note.
/// `generation` is that of the functions before this one was looked up.
void Launches::open_journal(ThreadState& thread, const Work& work, Timing& timing,
                            unsigned generation) {
  Journal& journal = thread.journal;
  const Queue& queue = *journal.queue;
  const unsigned functions_at = changes.to_functions;
  journal.checked_at = changes.to_streams;
  journal.stream = work.stream;
  // A default stream is the current context's, and a note does not ask which that is.
  const bool is_default = reinterpret_cast<std::uintptr_t>(work.stream) <= kPerThreadStream;
  if (is_closed || hold_.is_on() || (is_default && has_several_contexts_) ||
      contexts_.open_captures > 0 || queue.next_wait != Wait::nothing || queue.series ||
      queue.is_behind || (!queue.can_query && !is_per_thread(work.stream))) {
    journal.credit = 0;
    return;
  }
  const pthread_t self = pthread_self();
  thread.owner.store(self, kRelaxed);
  place_of_thread(self).store(&thread, std::memory_order_release);

  const float usual = timing.usual_seconds;
  if (work.code && generation == functions_.generation() && usual >= 0 && timing.to_time <= 0 &&
      timing.last_seconds < kAlwaysTimed && !timing.function->is_collective)
    journal.remember(work, timing, std::max(usual, kShortestLaunch), functions_at);
}

void Launches::note_context(Handle context) {
  Handle first = nullptr;
  if (first_context_.compare_exchange_strong(first, context) || first == context) return;
  has_several_contexts_ = true;
  ++changes.to_streams;
}

void Launches::detach_journal(Journal& journal) {
  Queue& queue = *std::exchange(journal.queue, nullptr);
  const Locked locked(queue.lock);
  contexts_.catch_up(queue);
  queue.journals.erase(std::find(queue.journals.begin(), queue.journals.end(), &journal));
  journal.credit = 0;
}

/// The caller holds the queue's lock, and has caught up.
void Launches::renew_journal(Journal& journal, Queue& queue) {
  if (!journal.queue) queue.journals.push_back(&journal);
  journal.queue = &queue;
  journal.written.store(journal.taken = 0, kRelaxed);
  journal.seconds.store(journal.seconds_taken = 0, kRelaxed);
  journal.credit = std::min(queue.until_event, queue.until_timing);
}

/// Seals the last batch. Returns its id, or 0 if one of its launch calls has not returned.
Count Launches::seal(Queue& queue) {
  const Locked locked(queue.lock);
  contexts_.catch_up(queue);
  if (queue.batches.empty()) return 0;
  Batch& last = queue.batches.back();
  last.is_sealed = true;
  return last.in_call > 0 ? 0 : last.id;
}

int Launches::submit(ThreadState& thread, const Call& call, const Work& work, Kernel*& kernel) {
  Context* context = context_of(thread);
  if (!context) {
    const int status = call.make();
    if (!status && work.code) stats_.note_unseen("the program launches with no current context");
    return status;
  }
  const unsigned generation = functions_.generation();
  Function& function = work.code ? function_of(thread, *context, work) : context->copies;
  kernel = function.kernel;
  if (kernel && collective_hint.is_in_call && !function.is_collective.load(kRelaxed))
    function.is_collective = true, ++changes.to_functions;
  if (is_captured(work.stream)) {
    if (function.module) patcher_.keep_for_graph(*function.module);
    return call.make();
  }
  Timing& timing = function.timing_of(work.grid);
  const char* why_no_count = patcher_.is_on() ? patcher_.admit(timing, work, *context) : "off";
  const Queue* before = thread.queue;
  Queue& queue = queue_of(thread, *context, work.stream);
  if (thread.journal.queue && thread.journal.queue != &queue) detach_journal(thread.journal);
  const bool is_collective = function.is_collective.load(kRelaxed);
  if (is_collective || queue.series.load(kRelaxed)) set_apart(*context, queue, is_collective);
  Plan plan;
  // A thread that changes its stream with each launch would gain nothing.
  plan.opens_journal = before == &queue && !work.is_graph && !patcher_.is_on() && !launches_block_;
  plan.is_timed = plan.is_timed_for_record = is_collective && collective_hint.is_timed;
  Batch& batch = add_to_batch(thread, queue, timing, work, why_no_count, plan);
  if (!why_no_count) thread.block_slot = prepare_counter(*context, queue, batch, work);
  if (plan.has_start) batch.start = record_event(*context, plan.is_timed, work.stream);

  const int status = call.make();

  thread.block_slot = nullptr;
  if (status == 0 && kernel) stats_.note_launches(*kernel, 1);
  if (status == 0 && is_collective)
    contexts_.collective_launches.add({work.stream, &queue, batch.id});
  if (status == 0 && plan.has_end) batch.end = record_event(*context, plan.is_timed, work.stream);
  if (status != 0) {
    const Locked locked(queue.lock);
    batch.launches.erase(std::find(batch.launches.begin(), batch.launches.end(), &timing));
    patcher_.note_end(timing, *context);
  }
  batch.in_call.fetch_sub(1, std::memory_order_release);
  if (plan.opens_journal) open_journal(thread, work, timing, generation);
  return status;
}

Batch& Launches::add_to_batch(ThreadState& thread, Queue& queue, Timing& timing, const Work& work,
                              const char* why_no_count, Plan& plan) {
  const float usual = timing.usual_seconds.load(kRelaxed),
              expected = std::max(usual, kShortestLaunch);
  const unsigned launches = timing.launches.load(kRelaxed);
  const int to_time = timing.to_time.load(kRelaxed);
  if (launches < kMarkedUnmeasured) timing.launches.store(launches + 1, kRelaxed);
  if (to_time > 0) timing.to_time.store(to_time - 1, kRelaxed);

  const Locked locked(queue.lock);
  contexts_.catch_up(queue);
  if ((queue.until_timing -= expected) <= 0) {
    // At random, so that the choice cannot fall into step with the program's loop.
    queue.until_timing =
        kBetweenTimings * (0.5f + static_cast<float>(thread.random() % 1024) / 1024);
    plan.is_timed = true;
  }
  plan.is_timed |=
      to_time > 0 || !why_no_count || timing.last_seconds.load(kRelaxed) >= kAlwaysTimed;
  const Wait wait = queue.next_wait.load(kRelaxed);
  queue.next_wait.store(Wait::nothing, kRelaxed);
  plan.has_start = wait != Wait::nothing || plan.is_timed;
  plan.has_end = (queue.until_event -= expected) <= 0 || plan.is_timed ||
                 (usual < 0 && launches < kMarkedUnmeasured) || queue.is_behind.load(kRelaxed);
  if (plan.has_end) queue.until_event = kBetweenEvents;
  if (plan.opens_journal) renew_journal(thread.journal, queue);

  if (plan.has_start || queue.batches.empty() || queue.batches.back().is_sealed) {
    Batch& fresh = contexts_.begin_batch(queue);
    fresh.is_timed = plan.is_timed;
    fresh.is_timed_for_record = plan.is_timed_for_record;
    fresh.awaits_start = plan.has_start;
    fresh.wait = wait;
  }
  Batch& batch = queue.batches.back();
  batch.launches.push_back(&timing);
  batch.grid = work.grid;
  batch.why_no_count = why_no_count;
  batch.is_sealed = plan.has_end;
  batch.in_call.fetch_add(1, kRelaxed);
  return batch;
}

int Launches::wait(ThreadState& thread, const Call& call, Handle stream) {
  Context* context = context_of(thread);
  if (!context) return call.make();
  if (thread.uses_per_thread_stream)
    mark_stream_end(thread, reinterpret_cast<Handle>(kPerThreadStream));
  if (stream) {
    Queue& queue = queue_of(thread, *context, stream);
    const Count last = seal(queue);
    const int status = call.make();
    if (status == 0 && last > queue.waited_for.load(kRelaxed))
      queue.waited_for.store(last, kRelaxed);
    return status;
  }
  std::vector<std::pair<Queue*, Count>> lasts;
  if (call.hook.first == 0 || !call.pointer(0) || call.pointer(0) == context->handle) {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    for (auto& [handle, queue] : context->queues) {
      if (const Count last = seal(queue)) lasts.emplace_back(&queue, last);
    }
  }
  const int status = call.make();
  for (const auto& [queue, last] : lasts) {
    if (status == 0 && last > queue->waited_for.load(kRelaxed))
      queue->waited_for.store(last, kRelaxed);
  }
  return status;
}

void Launches::note_stream_wait(ThreadState& thread, Handle stream, Wait wait) {
  Context* context = context_of(thread);
  if (!context || is_captured(stream)) return;
  Queue& queue = queue_of(thread, *context, stream);
  mark_end(*context, queue);
  const Locked locked(queue.lock);
  queue.next_wait.store(std::max(queue.next_wait.load(kRelaxed), wait), kRelaxed);
  if (!queue.journals.empty()) ++changes.to_streams;
}

void Launches::mark_stream_end(ThreadState& thread, Handle stream) {
  Context* context = context_of(thread);
  if (context && !is_captured(stream)) mark_end(*context, queue_of(thread, *context, stream));
}

/// An event on each side of a collective tells a wait for other ranks from a hung kernel beside it.
void Launches::set_apart(Context& context, Queue& queue, bool is_collective) {
  constexpr Count kAlone = 2;
  const Count series = !is_collective           ? 0
                       : collective_hint.series ? collective_hint.series
                                                : kAlone;
  const Count before = queue.series.load(kRelaxed);
  if (series == kAlone || series != before) mark_end(context, queue);
  queue.series.store(series, kRelaxed);
  if (!before) ++changes.to_streams;
}

void Launches::mark_end(Context& context, Queue& queue) {
  std::unique_lock<SpinLock> lock(queue.lock);
  contexts_.catch_up(queue);
  if (queue.batches.empty()) return;
  Batch& last = queue.batches.back();
  if (last.end || last.in_call > 0 || last.id <= queue.waited_for) return;
  last.is_sealed = true;
  ++last.in_call;
  lock.unlock();
  last.end = record_event(context, last.is_timed, queue.stream);
  --last.in_call;
}

Context* Launches::context_of(ThreadState& thread) {
  unsigned long long id = 0;
  if (driver().context_id(nullptr, &id)) return nullptr;
  if (thread.context && thread.context->id == id) return thread.context;

  Handle handle = nullptr;
  int device = 0, multiprocessors = 0;
  thread.forget_handles();
  {
    const std::lock_guard<std::mutex> lock(contexts_.mutex);
    if (const auto known = contexts_.live.find(id); known != contexts_.live.end())
      return thread.context = known->second;
  }
  driver().current_context(&handle);
  note_context(handle);
  if (driver().current_device(&device) == 0) {
    stats_.note_device(device);
    driver().device_attribute(&multiprocessors, kMultiprocessorCount, device);
  }
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  Context*& context = contexts_.live[id];
  if (!context) {
    context = &contexts_.all.emplace_back();
    context->id = id;
    context->handle = handle;
    context->device = device;
    context->multiprocessors = multiprocessors;
  }
  return thread.context = context;
}

Function& Launches::function_of(ThreadState& thread, Context& context, const Work& work) {
  ThreadState::Known& known = thread.known(work.code);
  if (known.code != work.code ||
      known.generation != functions_.generation() + thread.journal.context_switches) {
    known.generation = functions_.generation() + thread.journal.context_switches;
    known.function = &functions_.of(context, work);
    known.code = work.code;
  }
  return *known.function;
}

Queue& Launches::queue_of(ThreadState& thread, Context& context, Handle stream) {
  const bool is_own = is_per_thread(stream);
  Queue*& queue = thread.queue;
  if (queue && queue->stream == stream && (is_own || queue->can_query.load(kRelaxed)))
    return *queue;
  thread.uses_per_thread_stream |= is_own;
  const std::lock_guard<std::mutex> lock(contexts_.mutex);
  const auto [entry, is_new] = context.queues.try_emplace(is_own ? &thread : stream);
  if (is_new) entry->second.stream = stream;
  entry->second.can_query = !is_own;
  return *(queue = &entry->second);
}

bool Launches::is_captured(Handle stream) const {
  int status = 0;
  return contexts_.open_captures.load(kRelaxed) > 0 &&
         (driver().capture_status(stream, &status) != 0 || status != 0);
}

void* Launches::prepare_counter(Context& context, Queue& queue, Batch& batch, const Work& work) {
  const RelaxedCapture relaxed;
  std::unique_ptr<BlockCounter> spare;
  std::unique_lock<SpinLock> queue_lock(queue.lock);
  if (!queue.counter) {
    queue_lock.unlock();
    std::unique_lock<std::mutex> lock(contexts_.mutex);
    if (!context.spare_counters.empty()) {
      spare = std::move(context.spare_counters.back());
      context.spare_counters.pop_back();
    }
    const bool may_allocate = !spare && context.counters++ < kMaxCounters;
    lock.unlock();
    if (may_allocate) spare = BlockCounter::allocate();
    queue_lock.lock();
    if (!queue.counter) queue.counter = std::move(spare);
  }
  BlockCounter* counter = queue.counter.get();
  queue_lock.unlock();

  void* slot = counter ? counter->clear_for(batch.id, work.grid, work.stream) : nullptr;
  queue_lock.lock();
  batch.counter = slot ? counter : nullptr;
  batch.why_no_count = slot ? nullptr : "memory";
  return slot;
}

Handle Launches::record_event(Context& context, bool timed, Handle stream) {
  std::optional<RelaxedCapture> relaxed;
  if (contexts_.open_captures > 0) relaxed.emplace();
  Handle event = nullptr;
  std::vector<Handle>& spare = context.spare_events[timed];
  std::unique_lock<std::mutex> lock(contexts_.mutex);
  if (!spare.empty()) {
    event = spare.back();
    spare.pop_back();
  }
  lock.unlock();
  if (!event && driver().create_event(&event, timed ? 0 : kDisableTiming)) return nullptr;
  // Recording fails on a stream of another context. The poller then queries that stream instead.
  if (driver().record_event(event, stream) == 0) return event;
  lock.lock();
  spare.push_back(event);
  return nullptr;
}

}  // namespace inject
