// What a kernel does through its Progress, done by a host thread.
#pragma once

#include <cstring>
#include <warpwatch.hpp>

namespace warpwatch {

struct HostKernel {
  explicit HostKernel(Progress progress) {
    static_assert(sizeof progress == sizeof *this);
    std::memcpy(static_cast<void*>(this), &progress, sizeof *this);
  }

  void tick_unpublished(Count amount, unsigned stripe = 0) const {
    stripes->counters[stripe].value += amount;
  }
  void tick(Count amount, unsigned stripe = 0) const {
    tick_unpublished(amount, stripe);
    static_cast<volatile unsigned long long&>(mailbox->counts[stripe]) =
        stripes->counters[stripe].value;
  }
  bool cancelled() const { return *static_cast<volatile unsigned*>(&mailbox->cancel); }

  detail::Stripes* stripes;
  detail::Mailbox* mailbox;
  unsigned char* marks;
};

}  // namespace warpwatch
