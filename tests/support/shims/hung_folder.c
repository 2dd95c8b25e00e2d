// A file server that hangs: while the file $HANG_SWITCH exists, calls on $HANG_DIR do not return.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void hang_on(const char* path) {
  const char* dir = getenv("HANG_DIR");
  if (strncmp(path, dir, strlen(dir)) != 0) return;
  while (access(getenv("HANG_SWITCH"), F_OK) == 0) usleep(20000);
}

int open64(const char* path, int flags, int mode) {
  hang_on(path);
  return REAL(open64)(path, flags, mode);
}

DIR* opendir(const char* path) {
  hang_on(path);
  return REAL(opendir)(path);
}

ssize_t pread64(int file, void* buffer, size_t size, off64_t offset) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0) hang_on(path);
  return REAL(pread64)(file, buffer, size, offset);
}
