#include "communicator.hpp"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "nccl_layouts.hpp"

namespace inject::nccl {
namespace {

constexpr std::size_t kMostPatterns = 256, kReportedPatterns = 24, kReportedPending = 8;
constexpr std::size_t kMostPeerRanges = 256, kLeastTimed = 4;
/// A pattern that has missed this many turns is over.
constexpr double kMissedTurns = 20;

std::vector<Count> listed(const Counts& counts) {
  return {counts.called, counts.begun, counts.completed};
}

std::string hex(Count id) {
  char text[17];
  std::snprintf(text, sizeof text, "%012" PRIx64, static_cast<std::uint64_t>(id >> 16));
  return text;
}

template <std::size_t kSize>
const char* name_in(const char* const (&names)[kSize], int index) {
  return index >= 0 && index < static_cast<int>(kSize) ? names[index] : "";
}

}  // namespace

Counts& Communicator::counts_of(const Operation& operation) {
  switch (operation.kind) {
    case Kind::join:
      return joins_;
    case Kind::split:
      return splits_;
    case Kind::send:
      return peers_[operation.rank].sends;
    case Kind::receive:
      return peers_[operation.rank].receives;
    default:
      return collectives_;
  }
}

Pattern& Communicator::add(Operation& operation, double now) {
  operation.number = ++counts_of(operation).called;
  const auto form = static_cast<Count>(operation.kind) << 48 ^
                    static_cast<Count>(operation.type + 1) << 32 ^
                    static_cast<Count>(operation.rank + 1);
  const Count look = mixed(operation.count, form);
  // Sends and receives differ from rank to rank, and must not change the collectives' patterns.
  operation.pattern =
      operation.is_collective() ? mixed(std::exchange(previous_look_, look), look) : look;
  if (patterns_.size() >= kMostPatterns && !patterns_.count(operation.pattern)) patterns_.clear();
  Pattern& pattern = patterns_[operation.pattern];
  pattern.note_call(now);
  return pattern;
}

void Communicator::complete(const Operation& operation) {
  Counts& counts = counts_of(operation);
  counts.completed = std::max(counts.completed, operation.number);
  completed_[completions_++ % completed_.size()] = operation;
}

Pattern* Communicator::pattern_of(const Operation& operation) {
  const auto found = patterns_.find(operation.pattern);
  return found == patterns_.end() ? nullptr : &found->second;
}

void Communicator::begin_report() {
  for (Counts* counts : {&joins_, &splits_, &collectives_}) counts->begun = counts->completed;
  for (auto& [number, peer] : peers_) {
    for (Counts* counts : {&peer.sends, &peer.receives}) counts->begun = counts->completed;
  }
  pending_.clear();
}

Count Communicator::begun_but_unfinished(const Operation& operation) {
  const Counts& counts = counts_of(operation);
  return counts.begun - counts.completed;
}

void Communicator::note_pending(const Operation& operation, bool has_begun, bool is_on_host,
                                bool is_in_graph) {
  Counts& counts = counts_of(operation);
  if (has_begun && operation.number == counts.begun + 1) ++counts.begun;
  if (pending_.size() == kReportedPending) return;
  JsonLine line = describe(operation);
  if (is_on_host) line.flag("isOnHost", true);
  if (is_in_graph) line.flag("isInGraph", true);
  pending_.push_back(std::move(line));
}

JsonLine Communicator::describe(const Operation& operation) {
  JsonLine line;
  line.text("kind", kKindNames[static_cast<int>(operation.kind)]).count("number", operation.number);
  if (operation.count) line.count("count", operation.count);
  line.text_if_any("type", name_in(kTypes, operation.type))
      .text_if_any("reduction", name_in(kReductions, operation.reduction));
  if (operation.rank >= 0)
    line.count(operation.is_with_one_peer() ? "peer" : "root", static_cast<Count>(operation.rank));
  const Pattern* pattern = pattern_of(operation);
  if (const Place* place = pattern ? pattern->place_of(operation.number) : nullptr) {
    line.object("place", JsonLine()
                             .text("file", place->file)
                             .count("line", static_cast<Count>(place->line))
                             .text("function", place->function));
  }
  return line;
}

/// Neighbours with the same counts make one range, so an all-to-all of sends takes one.
std::vector<JsonLine> Communicator::describe_peers() const {
  std::vector<JsonLine> ranges;
  for (auto first = peers_.begin(); first != peers_.end();) {
    const auto sends = listed(first->second.sends), receives = listed(first->second.receives);
    int last = first->first;
    auto next = std::next(first);
    for (; next != peers_.end() && next->first == last + 1; ++next, ++last) {
      if (listed(next->second.sends) != sends || listed(next->second.receives) != receives) break;
    }
    ranges.push_back(JsonLine()
                         .count("from", static_cast<Count>(first->first))
                         .count("to", static_cast<Count>(last))
                         .counts("sends", sends)
                         .counts("receives", receives));
    first = next;
  }
  return ranges;
}

std::vector<JsonLine> Communicator::describe_patterns(double now) const {
  std::vector<std::pair<Count, const Pattern*>> recurring;
  for (const auto& [key, pattern] : patterns_) {
    const bool is_over = (now - pattern.called_at()) * pattern.calls_a_second() > kMissedTurns &&
                         now - pattern.called_at() > 1;
    if (!is_over && pattern.timed.size() >= kLeastTimed) recurring.emplace_back(key, &pattern);
  }
  // Every rank must keep the same ones, so its own times play no part in the choice.
  std::sort(recurring.begin(), recurring.end());
  if (recurring.size() > kReportedPatterns) recurring.resize(kReportedPatterns);
  std::vector<JsonLine> lines;
  for (const auto& [key, pattern] : recurring) {
    std::vector<Count> numbers, microseconds;
    for (const auto& [number, seconds] : pattern->timed) {
      numbers.push_back(number);
      microseconds.push_back(static_cast<Count>(std::lround(seconds * 1e6f)));
    }
    lines.push_back(JsonLine()
                        .text("id", hex(key))
                        .seconds("callsASecond", pattern->calls_a_second())
                        .counts("numbers", numbers)
                        .counts("microseconds", microseconds));
  }
  return lines;
}

JsonLine Communicator::report(double now) {
  std::vector<JsonLine> calls;
  for (Count at = completions_ - std::min<Count>(completions_, completed_.size());
       at < completions_; ++at)
    calls.push_back(describe(completed_[at % completed_.size()]));
  calls.insert(calls.end(), pending_.begin(), pending_.end());
  JsonLine line;
  line.text("id", hex(id))
      .count("rank", static_cast<Count>(rank))
      .count("size", static_cast<Count>(size))
      .counts("joins", listed(joins_))
      .counts("splits", listed(splits_))
      .counts("collectives", listed(collectives_))
      .objects("calls", calls)
      .objects("patterns", describe_patterns(now));
  // A part of the list would say that the other peers were sent nothing.
  const std::vector<JsonLine> peers = describe_peers();
  if (peers.size() <= kMostPeerRanges) line.objects("peers", peers);
  return line;
}

}  // namespace inject::nccl
