// What a program writes to, when the wrapper reads its output. Node's own pipes are sockets, on
// which /dev/stdout cannot be opened, and it has no terminals.
#pragma once

#ifdef __linux__
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "facts.hpp"

namespace native {

inline void copy_terminal_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

inline void close_on_exec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

/// A terminal like `model` if that is one, and else a pipe. It has no ends if the system refuses.
inline Facts open_channel(int model) {
  int ends[2] = {-1, -1};
  termios mode{};
  if (tcgetattr(model, &mode) != 0) {
    if (pipe2(ends, O_CLOEXEC) != 0) return {};
  } else {
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0 || grantpt(ends[0]) || unlockpt(ends[0])) return {};
    if ((ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) return {};
    mode.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal does that
    tcsetattr(ends[1], TCSANOW, &mode);
    copy_terminal_size(model, ends[1]);
  }
  return Facts().number("ours", std::optional(ends[0])).number("theirs", std::optional(ends[1]));
}

}  // namespace native
#endif
