// As in a container that is run with a user id of its own.
#include <pwd.h>
#include <stddef.h>

int getpwuid_r(uid_t uid, struct passwd* entry, char* buffer, size_t size, struct passwd** found) {
  *found = NULL;
  return 0;
}
