// NVML, loaded at run time. Any answer may be missing: the library, a function, or a card's
// support.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../support/shared_library.hpp"
#include "nvml_layouts.hpp"

namespace native::nvml {

using Card = void*;

template <class... Arguments>
int status_of(const char* name, Arguments... arguments) {
  static const SharedLibrary library("libnvidia-ml.so.1", "nvml.dll");
  const auto function = library.find<int(Arguments...)>(name);
  return function ? function(arguments...) : -1;
}

/// Whether the call succeeded.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  return status_of(name, arguments...) == 0;
}

/// For the functions whose last parameter is their answer.
template <class Answer, class... Arguments>
std::optional<Answer> ask(const char* name, Arguments... arguments) {
  Answer answer{};
  return call(name, arguments..., &answer) ? std::optional(answer) : std::nullopt;
}

template <class Answer, class... Arguments>
std::optional<Answer> ask_of(std::optional<Card> card, const char* name, Arguments... arguments) {
  return card ? ask<Answer>(name, *card, arguments...) : std::nullopt;
}

template <class... Arguments>
std::optional<std::string> ask_text(const char* name, Arguments... arguments) {
  char text[256] = {};
  return call(name, arguments..., &text[0], 255u) ? std::optional<std::string>(text) : std::nullopt;
}

/// In NVML's order, which is not CUDA's. It includes cards that CUDA_VISIBLE_DEVICES hides, and not
/// those that a scheduler keeps from us. One that does not answer is empty.
inline std::vector<std::optional<Card>> slots() {
  static const bool started = call("nvmlInit_v2");
  std::vector<std::optional<Card>> found;
  const unsigned count = started ? ask<unsigned>("nvmlDeviceGetCount_v2").value_or(0) : 0;
  for (unsigned index = 0; index < count; ++index) {
    Card card = nullptr;
    const int status = status_of("nvmlDeviceGetHandleByIndex_v2", index, &card);
    if (status == 0) found.emplace_back(card);
    if (status != 0 && status != kNoPermission) found.emplace_back();
  }
  return found;
}

inline std::vector<Card> cards() {
  std::vector<Card> found;
  for (const std::optional<Card>& card : slots())
    if (card) found.push_back(*card);
  return found;
}

inline std::optional<Card> card_with(const std::string& uuid) {
  for (const Card card : cards()) {
    if (ask_text("nvmlDeviceGetUUID", card) == uuid) return card;
  }
  return std::nullopt;
}

}  // namespace native::nvml
