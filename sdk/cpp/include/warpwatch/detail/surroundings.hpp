// What the environment says: switches, a scheduler's job, a rank, or `warpwatch exec`.
#pragma once

#include "json_line.hpp"
#include "protocol.hpp"
#include "system.hpp"

WARPWATCH_DETAIL_BEGIN

/// The environment has the last word, so that a built program can be switched without a rebuild.
inline bool switched_on(const char* variable, bool otherwise) {
  const std::string value = system::environment(variable);
  return value.empty() ? otherwise : value != "0";
}

inline JsonLine job_variables() {
  JsonLine found;
  for (const char* name : kJobVariables) {
    found.text_if_any(name, system::environment(name));
  }
  return found;
}

/// Tells `warpwatch exec` that this process counts for itself, so that its blocks are not counted
/// too.
inline void announce_to_exec() {
  const std::string dir = system::environment("WARPWATCH_EXEC");
  if (dir.empty()) return;
  const int sign = system::create_log(dir + '/' + std::to_string(system::process_id()) + ".sdk");
  if (sign >= 0) system::close_file(sign);
}

WARPWATCH_DETAIL_END
