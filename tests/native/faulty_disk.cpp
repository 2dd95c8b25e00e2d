// Preloaded into a writer. While the file that $DISK_FAULT names is there, writes to logs go wrong
// in the way that its first letter says: full, short (one byte, then full) or hung.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

static char fault() {
  char letter = 0;
  const long file = syscall(SYS_openat, AT_FDCWD, std::getenv("DISK_FAULT"), O_RDONLY);
  if (file >= 0) syscall(SYS_read, file, &letter, 1), syscall(SYS_close, file);
  return letter;
}

static bool is_log(int file) {
  char path[4096] = {};
  const std::string link = "/proc/self/fd/" + std::to_string(file);
  return readlink(link.c_str(), path, sizeof path - 1) > 0 &&
         std::string(path).find(".jsonl") != std::string::npos;
}

extern "C" __attribute__((visibility("default"))) ssize_t write(int file, const void* bytes,
                                                                size_t size) {
  thread_local bool was_short = false;
  char now = is_log(file) ? fault() : 0;
  for (; now == 'h'; now = fault()) usleep(5000);
  if (now == 's' && (was_short = !was_short) && size > 1) return syscall(SYS_write, file, bytes, 1);
  return now ? (errno = ENOSPC, -1) : syscall(SYS_write, file, bytes, size);
}
