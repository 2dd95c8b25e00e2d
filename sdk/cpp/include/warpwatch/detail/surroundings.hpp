// What the environment says: switches, a scheduler's job, a rank, or `warpwatch exec`.
#pragma once

#include "harmless.hpp"
#include "json_line.hpp"
#include "protocol.hpp"

WARPWATCH_DETAIL_BEGIN

/// The environment has the last word, so that a built program can be switched without a rebuild.
inline bool switched_on(const char* variable, bool otherwise) {
  std::string word;
  for (const char c : system::environment(variable)) {
    if (c > ' ') word += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  if (!word.empty()) {
    warn_once(Trouble::setting, std::string(variable) + " is ignored. Set it to 1 or 0.");
  }
  return otherwise;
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
  const int sign =
      system::open_to_append(dir + '/' + std::to_string(system::process_id()) + ".sdk");
  if (sign >= 0) system::close_file(sign);
}

WARPWATCH_DETAIL_END
