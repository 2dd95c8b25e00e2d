// NCCL's functions, for programs that are linked with it. A library that was loaded with
// RTLD_LOCAL, as Python's extensions are, may have a copy of its own. So each call goes to its
// caller's copy.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#include "../nccl/nccl_layouts.hpp"
#include "lookup.hpp"

namespace preload {
namespace {

using inject::AnyCall;
using inject::Word;
using inject::nccl::JoinCall;
using inject::nccl::UniqueId;

constexpr int kInternalError = 3;
constexpr unsigned kMostCallers = 64;

/// Where one function's calls go. It needs no setting up, and no lock.
struct Targets {
  void* global;
  unsigned taken;
  struct {
    void *caller, *target;
  } by_caller[kMostCallers];
};

/// In that library or in one that it depends on. It then stays loaded, since we keep the address.
void* find_from(const char* path, const char* name) {
  void* library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* found = library ? glibc_dlsym()(library, name) : nullptr;
  if (found && found != nccl_export_named(name)) return found;
  if (library) dlclose(library);
  return nullptr;
}

/// After a tail call, the return address is not in the library that made the call.
void* find_anywhere(const char* name) {
  struct Nth {
    int left;
    char path[1024];
  } nth;
  const auto take = [](dl_phdr_info* library, size_t, void* data) -> int {
    Nth& wanted = *static_cast<Nth*>(data);
    if (wanted.left-- > 0) return 0;
    *wanted.path = '\0';
    strncat(wanted.path, library->dlpi_name, sizeof wanted.path - 1);
    return 1;
  };
  // One at a time, since dlopen must not be called under the lock of dl_iterate_phdr.
  for (int index = 0; nth.left = index, dl_iterate_phdr(take, &nth); ++index) {
    if (void* found = find_from(nth.path, name)) return found;
  }
  return nullptr;
}

__attribute__((noinline)) void* find_target(Targets& targets, const char* name, void* caller) {
  if (void* global = next(name)) {
    __atomic_store_n(&targets.global, global = hook_for(name, global), __ATOMIC_RELEASE);
    return global;
  }
  Dl_info place;
  void* found = dladdr(caller, &place) ? find_from(place.dli_fname, name) : nullptr;
  void* target = hook_for(name, found ? found : find_anywhere(name));
  dlerror();
  if (!target) return nullptr;
  const unsigned at = __atomic_fetch_add(&targets.taken, 1, __ATOMIC_RELAXED);
  if (at >= kMostCallers) return target;
  targets.by_caller[at].target = target;
  __atomic_store_n(&targets.by_caller[at].caller, caller, __ATOMIC_RELEASE);
  return target;
}

void* target_of(Targets& targets, const char* name, void* caller) {
  if (void* global = __atomic_load_n(&targets.global, __ATOMIC_ACQUIRE)) return global;
  for (auto& known : targets.by_caller) {
    if (__atomic_load_n(&known.caller, __ATOMIC_ACQUIRE) == caller) return known.target;
  }
  const int program_errno = errno;
  void* target = find_target(targets, name, caller);
  errno = program_errno;
  return target;
}

}  // namespace

#define FORWARD(Call, name, ...)                                         \
  static Targets targets;                                                \
  void* target = target_of(targets, #name, __builtin_return_address(0)); \
  return target ? reinterpret_cast<Call*>(target)(__VA_ARGS__) : kInternalError;
#define CONTROL(name, ...) \
  EXPORT int name(ANY_PARAMETERS) { FORWARD(AnyCall, name, ANY_ARGUMENTS) }
#define TRANSFER CONTROL
#define JOIN(name)                                                                      \
  EXPORT int name(void** communicator, int size, UniqueId id, int rank, void* config) { \
    FORWARD(JoinCall, name, communicator, size, id, rank, config)                       \
  }
#include "../nccl/hooked_calls.def"

void* nccl_export_named(const char* name) {
  if (!name || name[0] != 'n' || name[1] != 'c') return nullptr;
#define JOIN(one) \
  if (strcmp(name, #one) == 0) return reinterpret_cast<void*>(one);
#define CONTROL(one, ...) JOIN(one)
#define TRANSFER CONTROL
#include "../nccl/hooked_calls.def"
  return nullptr;
}

}  // namespace preload
