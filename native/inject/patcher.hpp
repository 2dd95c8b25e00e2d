// Decides which launches count their blocks. A patch costs about 1.5 ns a warp even when it counts
// nothing, so it is taken out again for kernels that turn out short.
#pragma once

#include <functional>

#include "context.hpp"

namespace inject {

struct PatchOptions {
  /// Empty if no blocks are to be counted.
  std::string patch_file;
  /// Parts of names. If there are any, just these kernels are counted, however short.
  std::vector<std::string> kernels;
  /// Exists once the process has opened a run through an SDK.
  std::string sdk_sign;
};

class Patcher {
 public:
  /// `poll` notices the launches that have ended.
  Patcher(const Tool& tool, PatchOptions options, std::function<void()> poll);

  bool is_on() const { return !options_.patch_file.empty(); }

  /// Readies the function's module, and counts the launch as in flight. Gives null if it can count
  /// its blocks, and else the reason, as a word that src/core/words/activity.ts knows.
  const char* admit(Function& function, const LaunchCall& launch, Context& context);

  /// Changing code would invalidate a capture. `context` is the one that will capture, if known.
  void begin_capture(Context* context);
  void end_capture();
  /// A graph keeps the code that it was built with, so that code must not change.
  void keep_for_graph(Module& module);
  void keep_all_for_graphs() { graph_built_by_hand_ = true; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  const char* reason_to_spare(Function& function, const LaunchCall& launch, Context& context);
  const char* patch(const std::shared_ptr<Module>& module, Context& context, Lock& lock);
  void unpatch_all(Context& context, Lock& lock);
  bool wait_until_none(const std::atomic<int>& in_flight, const Context& context, double seconds);
  bool code_is_kept() const { return open_captures_ > 0 || graph_built_by_hand_; }

  const Tool& tool_;
  const PatchOptions options_;
  const std::function<void()> poll_;
  const bool has_patch_file_;
  std::mutex mutex_;
  int open_captures_ = 0;
  std::atomic<bool> graph_built_by_hand_{false};
};

}  // namespace inject
