// The library that LD_PRELOAD puts into every process of a command. It does nothing until the
// process asks for a function of the driver's or NCCL's.
// Then it loads the real library (inject.cpp) to hook that.
//
// It may meet any C library, and is called before constructors have run. So it links with none,
// needs no symbol of a particular version, and keeps no state that needs setting up.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lookup.hpp"

// Weak, since musl has no dlvsym. musl also skips our `dlsym`, which is versioned.
extern "C" void* dlvsym(void*, const char*, const char*) noexcept __attribute__((weak));

namespace {

using inject::AnyCall;
using inject::Word;
using namespace preload;

constexpr int kNotInitialized = 3;

template <class Type, class Find>
Type* cached(Type*& place, Find find) {
  Type* known = __atomic_load_n(&place, __ATOMIC_ACQUIRE);
  if (!known) __atomic_store_n(&place, known = reinterpret_cast<Type*>(find()), __ATOMIC_RELEASE);
  return known;
}

}  // namespace

Dlsym* preload::glibc_dlsym() {
  static Dlsym* found;
  return cached(found, [] {
    void* current = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (!current) current = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return current ? current : dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
  });
}

__attribute__((noinline)) void* preload::next(const char* name) {
  void* found = glibc_dlsym()(RTLD_NEXT, name);
  asm volatile("");  // no tail call: RTLD_NEXT goes by the caller
  return found;
}

void* preload::hook_for(const char* name, void* real) {
  static void* (*wrap)(const char*, void*);
  const char* path = getenv("WARPWATCH_EXEC_LIBRARY");
  if (!real || !path) return real;
  const auto loaded = cached(wrap, [&] {
    void* library = dlopen(path, RTLD_NOW);
    return library ? glibc_dlsym()(library, "warpwatch_hook_for") : (dlerror(), nullptr);
  });
  return loaded ? loaded(name, real) : real;
}

namespace {

/// The next dlsym, which may be another preloaded library's.
Dlsym* next_dlsym() {
  static Dlsym* found;
  return cached(found, [] { return next("dlsym"); });
}

/// The driver's own function. RTLD_NEXT misses it if the driver was loaded with RTLD_LOCAL, as
/// Python's extensions are, so libcuda is then opened by name.
void* find_in_driver(const char* name, int load) {
  void* found = next(name);
  void* driver = found ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY | load);
  return driver ? glibc_dlsym()(driver, name) : found ? found : next(name);
}

/// The body of each exported driver function, for programs that are linked with libcuda.
int forward(AnyCall*& target, const char* name, ANY_PARAMETERS) {
  AnyCall* call = cached(target, [&] { return hook_for(name, find_in_driver(name, 0)); });
  return call ? call(ANY_ARGUMENTS) : kNotInitialized;
}

}  // namespace

#define CALL(name, ...)                           \
  EXPORT int name(ANY_PARAMETERS) {               \
    static AnyCall* target;                       \
    return forward(target, #name, ANY_ARGUMENTS); \
  }
#include "../driver/hooked_calls.def"

namespace {

struct Export {
  const char* name;
  AnyCall* function;
};

constexpr Export kExports[] = {
#define CALL(name, ...) {#name, name},
#include "../driver/hooked_calls.def"
};

__attribute__((noinline)) const Export* export_named(const char* name) {
  if (!name || name[0] != 'c' || name[1] != 'u') return nullptr;
  for (const Export& one : kExports) {
    if (strcmp(one.name, name) == 0) return &one;
  }
  return nullptr;
}

__attribute__((noinline)) void* look_up(void* library, const Export& wanted) {
  void* found = next_dlsym()(library, wanted.name);
  // A program that only asks whether there is a driver must not find us.
  if (found == reinterpret_cast<void*>(wanted.function))
    found = find_in_driver(wanted.name, RTLD_NOLOAD);
  return hook_for(wanted.name, found);
}

__attribute__((noinline)) void* look_up_nccl(void* library, const char* name, void* ours) {
  void* found = next_dlsym()(library, name);
  // A program that only asks whether there is an NCCL must not find us.
  return hook_for(name, found == ours ? next(name) : found);
}

bool begins(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/// Tells `warpwatch exec` that a program is about to start without this library.
void report_preload_dropped() {
  const char* dir = getenv("WARPWATCH_EXEC");
  const int folder = dir ? open(dir, O_RDONLY | O_CLOEXEC) : -1;
  if (folder < 0) return;
  mkdirat(folder, "dropped", 0700);
  close(folder);
}

constexpr unsigned long kLongestVariable = 8192, kMaxVariables = 4096;

const char* value_in(char* const* variables, const char* name) {
  for (; variables && *variables; ++variables) {
    if (begins(*variables, name)) return *variables + strlen(name);
  }
  return nullptr;
}

/// Calls `start` with `variables`, after putting our entry back into the path list `name` if the
/// program has overwritten that list.
template <class Start>
int with_entry_restored(const char* name, const char* kept_in, char* const* variables,
                        Start start) {
  const char *theirs = value_in(variables, name), *ours = value_in(variables, kept_in);
  unsigned long count = 0;
  while (variables && variables[count]) ++count;
  // If the program has removed the variable altogether, that is respected.
  if (!ours || !theirs || !*theirs || strstr(theirs, ours) || count > kMaxVariables ||
      strlen(theirs) > kLongestVariable)
    return start(variables);

  // On the stack, since this may be a child of vfork.
  auto* joined =
      static_cast<char*>(__builtin_alloca(strlen(name) + strlen(ours) + strlen(theirs) + 2));
  auto** copy = static_cast<char**>(__builtin_alloca((count + 1) * sizeof(char*)));
  strcat(strcat(strcat(strcpy(joined, name), ours), ":"), theirs);
  for (unsigned long at = 0; at <= count; ++at) {
    copy[at] = variables[at] && begins(variables[at], name) ? joined : variables[at];
  }
  return start(copy);
}

/// Scripts often set LD_PRELOAD for an allocator, and PYTHONPATH for their own code.
template <class Start>
int with_preload_restored(char* const* variables, Start start) {
  const char* preload = value_in(variables, "LD_PRELOAD=");
  if (value_in(variables, "WARPWATCH_EXEC_PRELOAD=") && (!preload || !*preload))
    report_preload_dropped();
  return with_entry_restored(
      "LD_PRELOAD=", "WARPWATCH_EXEC_PRELOAD=", variables, [&](char* const* with) {
        return with_entry_restored("PYTHONPATH=", "WARPWATCH_EXEC_SITE=", with, start);
      });
}

// Under Yama (as on Ubuntu) only an ancestor may attach, and `why` runs its debugger as the
// wrapper's child. This runs before main, so the program (or MPI) can still name its own tracer.
__attribute__((constructor)) void let_the_wrapper_attach() {
  unsigned long wrapper = 0;
  for (const char* digit = getenv("WARPWATCH_EXEC_PID"); digit && *digit; ++digit)
    wrapper = wrapper * 10 + static_cast<unsigned long>(*digit - '0');
  const int program_errno = errno;
  if (wrapper) prctl(PR_SET_PTRACER, wrapper, 0, 0, 0);
  errno = program_errno;
}

using Exec = int(const char*, char* const*, char* const*);
Exec *next_execve, *next_execvpe;

// Looked up ahead, since after a fork another thread's lock may be held for good.
__attribute__((constructor)) void find_exec() {
  if (!dlvsym) return;
  cached(next_execve, [] { return next("execve"); });
  cached(next_execvpe, [] { return next("execvpe"); });
}

}  // namespace

EXPORT void* our_dlsym(void* library, const char* name) {
  if (void* ours = library == RTLD_NEXT ? nullptr : nccl_export_named(name))
    return look_up_nccl(library, name, ours);
  const Export* wanted = library == RTLD_NEXT ? nullptr : export_named(name);
  // A tail call, so that RTLD_NEXT and RTLD_DEFAULT still go by our caller.
  return wanted ? look_up(library, *wanted) : next_dlsym()(library, name);
}

EXPORT int our_execve(const char* path, char* const* arguments, char* const* variables) {
  if (!next_execve) find_exec();
  return with_preload_restored(variables,
                               [&](auto with) { return next_execve(path, arguments, with); });
}

EXPORT int our_execvp(const char* file, char* const* arguments) {
  if (!next_execvpe) find_exec();
  return with_preload_restored(environ,
                               [&](auto with) { return next_execvpe(file, arguments, with); });
}

// The first version is that of x86-64, and the second that of 64-bit Arm.
#define WITH_VERSIONS(name) \
  asm(".symver our_" #name "," #name "@GLIBC_2.2.5\n.symver our_" #name "," #name "@GLIBC_2.17");
WITH_VERSIONS(dlsym)
WITH_VERSIONS(execve)
WITH_VERSIONS(execvp)
asm(".symver our_dlsym,dlsym@GLIBC_2.34");
