// A test program: named scenarios, of which the command line picks one.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

namespace scenario {

inline std::map<std::string, void (*)()> all;

inline void sleep_ms(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

inline void expect(bool holds, const char* claim, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: expected %s\n", line, claim);
  std::_Exit(3);
}

template <class Condition>
bool eventually(Condition condition) {
  for (int waited = 0; waited < 20'000 && !condition(); waited += 2) sleep_ms(2);
  return condition();
}

}  // namespace scenario

#define EXPECT(claim) scenario::expect(static_cast<bool>(claim), #claim, __LINE__)

#define SCENARIO(name)                                                     \
  void name();                                                             \
  const bool name##_is_listed = scenario::all.emplace(#name, name).second; \
  void name()

int main(int argc, char** argv) {
  EXPECT(argc == 2 && scenario::all.count(argv[1]));
  scenario::all[argv[1]]();
}
