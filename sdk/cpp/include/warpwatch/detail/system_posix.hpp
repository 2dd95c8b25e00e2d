// The POSIX side of system.hpp.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

#include "namespace.hpp"

WARPWATCH_DETAIL_BEGIN
namespace system {

inline long process_id() { return ::getpid(); }

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

inline std::string host_name() {
  char name[256] = {};
  return ::gethostname(name, sizeof name - 1) == 0 ? name : "";
}

inline std::string state_dir() {
  const std::string state = environment("XDG_STATE_HOME");
  if (!state.empty() && state[0] == '/') return state;
  std::string home = environment("HOME");
  passwd entry{}, *found = nullptr;
  char storage[4096];
  if (home.empty() && ::getpwuid_r(::getuid(), &entry, storage, sizeof storage, &found) == 0 &&
      found) {
    home = entry.pw_dir;
  }
  return home + "/.local/state";
}

inline std::string absolute(const std::string& path) {
  char here[4096];
  return path[0] != '/' && ::getcwd(here, sizeof here) ? here + ('/' + path) : path;
}

inline std::string first_line_of(const char* path) {
  char text[1024];
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const ssize_t size = ::read(file, text, sizeof text);
  ::close(file);
  const std::string whole(text, size > 0 ? static_cast<std::size_t>(size) : 0);
  return whole.substr(0, whole.find('\n'));
}

/// Names the set of processes among which our PID is unique: this boot, and this container.
inline std::string pid_scope() {
  char name_space[64] = {};
  const std::string boot = first_line_of("/proc/sys/kernel/random/boot_id");
  if (boot.empty() || ::readlink("/proc/self/ns/pid", name_space, sizeof name_space - 1) < 0) {
    return "";
  }
  return boot + '/' + name_space;
}

/// Tells this process from a later one with the same PID: field 22 of /proc/self/stat.
inline std::string pid_birth() {
  const std::string stat = first_line_of("/proc/self/stat");
  std::size_t at = stat.rfind(')');  // the command's name, before it, may hold spaces
  for (int field = 2; field < 22 && at != std::string::npos; ++field) at = stat.find(' ', at + 1);
  return at == std::string::npos ? "" : stat.substr(at + 1, stat.find(' ', at + 1) - at - 1);
}

/// None is needed: /proc tells whether a process lives.
inline int hold_sign_of_life(const std::string&) { return -1; }

inline std::tm utc(std::time_t time) {
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  return parts;
}

inline void make_private_dirs(const std::string& path) {
  for (std::size_t end = 1; end <= path.size(); ++end) {
    if (end == path.size() || path[end] == '/') ::mkdir(path.substr(0, end).c_str(), 0700);
  }
}

/// Takes over an empty file, which is a queued run, but never another run's log. The folder keeps
/// logs private; in one that a team shares, the umask decides.
inline int create_log(const std::string& path) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0 || ::lseek(file, 0, SEEK_END) <= 0) return file;
  ::close(file);
  errno = EEXIST;
  return -1;
}

inline long write_some(int file, std::string_view bytes) {
  return ::write(file, bytes.data(), bytes.size());
}

inline bool stderr_is_terminal() { return ::isatty(2) == 1; }

inline void close_file(int file) { ::close(file); }

inline bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

/// NFS remembers that a name is missing until its folder is opened again.
inline void forget_missing_names(const std::string& dir) {
  if (DIR* folder = ::opendir(dir.c_str())) ::closedir(folder);
}

/// Threads started in its scope take no signals: those belong to the program's own threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_;
};

/// In its scope the first Ctrl+C calls `handler`, and the second ends the program.
class InterruptCaughtOnce {
 public:
  explicit InterruptCaughtOnce(void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(SIGINT, nullptr, &previous_);
    if (previous_.sa_handler != SIG_IGN)
      ::sigaction(SIGINT, &action, nullptr);  // as in a script's `&`
  }
  ~InterruptCaughtOnce() { ::sigaction(SIGINT, &previous_, nullptr); }
  InterruptCaughtOnce(const InterruptCaughtOnce&) = delete;
  InterruptCaughtOnce& operator=(const InterruptCaughtOnce&) = delete;

 private:
  struct sigaction previous_{};
};

}  // namespace system
WARPWATCH_DETAIL_END
