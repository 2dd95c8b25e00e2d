// A test program whose scenarios use the SDK, and read back their logs.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <warpwatch.hpp>

#include "scenario.hpp"

namespace scenario {

inline std::string log_of(const warpwatch::Run& run) {
  std::ostringstream text;
  const std::string dir = warpwatch::detail::system::environment("WARPWATCH_DIR");
  text << std::ifstream(std::filesystem::u8path(dir + '/' + std::string(run.id()) + ".jsonl"))
              .rdbuf();
  return text.str();
}

inline bool logs(const warpwatch::Run& run, const std::string& text) {
  return eventually([&] { return log_of(run).find(text) != std::string::npos; });
}

inline bool logs_count(const warpwatch::Run& run, warpwatch::Count done) {
  return logs(run, "\"done\":" + std::to_string(done) + '}');
}

}  // namespace scenario
