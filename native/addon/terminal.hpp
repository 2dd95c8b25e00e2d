#pragma once

#ifndef _WIN32
#include <termios.h>
#endif

namespace native {

/// Whether a program has taken the terminal over, as a pager, an editor or a prompt does.
inline bool is_terminal_taken([[maybe_unused]] int descriptor) {
#ifdef _WIN32
  return false;
#else
  termios mode{};
  return tcgetattr(descriptor, &mode) == 0 && !(mode.c_lflag & ICANON);
#endif
}

}  // namespace native
