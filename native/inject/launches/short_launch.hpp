// The way of a launch that needs only a note in its thread's journal.
#pragma once

#include "threads.hpp"

namespace inject {

/// inject.cpp defines it.
void note_refused_launch(const Hook& hook, int status, const Timing& timing);

/// Calls `launch` and returns true, or leaves the launch to `dispatch`.
template <class Launch>
bool launch_if_short(const Hook& hook, const Work& work, int& status, Launch launch) {
  const pthread_t self = pthread_self();
  ThreadState* thread = place_of_thread(self).load(std::memory_order_acquire);
  if (!thread || thread->owner.load(std::memory_order_relaxed) != self ||
      thread->call.load(std::memory_order_relaxed))
    return false;
  // It shows its call first, so that either it sees a hold's change or the watcher sees the call.
  thread->enter(hook, thread->calls);
  const Journal::Short* known = thread->journal.admit(work);
  if (known) {
    status = launch();
    if (status == 0)
      thread->journal.add(*known, work.grid);
    else
      note_refused_launch(hook, status, *known->timing);
  }
  thread->leave();
  return known;
}

}  // namespace inject
