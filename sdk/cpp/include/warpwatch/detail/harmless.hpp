// Keeps the SDK's own failures and threads out of the program's way.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include "system.hpp"

WARPWATCH_DETAIL_BEGIN

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline double seconds_since(Clock::time_point then) { return Seconds(Clock::now() - then).count(); }

enum class Trouble { id, log, gpu, watchdog, internal };

/// One warning for each kind of trouble in a process, however many runs meet it.
inline void warn_once(Trouble kind, const std::string& message) {
  static std::atomic<unsigned> warned{0};
  const unsigned bit = 1u << static_cast<unsigned>(kind);
  if (!(warned.fetch_or(bit) & bit)) system::write_some(2, "warpwatch: " + message + '\n');
}

template <class Action>
void never_throwing(Action&& action) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  try {
    action();
  } catch (const std::exception& error) {
    try {
      warn_once(Trouble::internal, std::string("progress may be missing: ") + error.what());
    } catch (const std::exception&) {
      // Too little memory even to say so.
    }
  }
#else
  action();
#endif
}

/// Detached, because a thread that hangs in the driver or on NFS must not hold up the exit.
template <class Body>
void start_background_thread(Body body) {
  const system::SignalsBlocked blocked;
  std::thread([body = std::move(body)]() mutable { never_throwing(body); }).detach();
}

WARPWATCH_DETAIL_END
