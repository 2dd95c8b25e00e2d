// The plain values that go into a run and come out of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "duration.hpp"

WARPWATCH_BEGIN

using Count = std::uint64_t;
using Total = std::optional<Count>;
inline constexpr std::nullopt_t unknown_total = std::nullopt;

struct Options {
  /// What is counted, in the plural: "photons", "blocks".
  std::string unit = {};
  /// The log's folder. Default: $WARPWATCH_DIR, else the user's state folder.
  std::string dir = {};
  /// The log's name, in letters, digits, '-' and '_'. Default: random.
  std::string id = {};
  /// "cuda" or "cpu". Default: whichever ticks.
  std::string backend = {};
  /// Work done before this run, as when resuming from a checkpoint. Ticks add to it.
  Count initial = 0;
  /// Shows a bar on stderr. WARPWATCH_BAR=1 or 0 overrides this.
  bool bar = false;
  /// Marks which blocks have finished, at a cost. WARPWATCH_BLOCK_MAP=1 or 0 overrides this.
  bool block_map = false;
  /// Makes the first Ctrl+C a cancel. The second ends the program.
  bool cancel_on_interrupt = false;
  /// How often the count is read, from 0.001 to 0.5.
  double poll_seconds = 1.0 / 60;
  /// This long with no progress is a stall, and nothing else is. WARPWATCH_STALL_AFTER overrides
  /// this.
  Duration stall_after = {};
};

enum class Outcome { done, cancelled, failed };

struct Error {
  std::optional<int> code;
  std::string name;
  std::string message;
};

struct Result {
  Outcome outcome = Outcome::done;
  Count done = 0;
  std::optional<Error> error;
};

WARPWATCH_END
