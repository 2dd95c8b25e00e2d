// NVIDIA's tool interfaces, loaded at run time. The Sanitizer API and CUPTI report calls in the
// same shape; the first costs less and can patch kernels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver.hpp"

namespace inject {

class Tool {
 public:
  using Callback = void (*)(void*, Domain, unsigned id, const void* data);

  /// Takes the first of `libraries` that will have us. Otherwise gives the reason, in words.
  std::optional<std::string> subscribe(const std::vector<std::string>& libraries, Callback);
  void unsubscribe();
  void mute(Domain domain, unsigned id) const;

  bool is_context_ending(unsigned resource_id) const { return resource_id == (patches_ ? 4 : 2); }
  bool is_module_ending(unsigned resource_id) const { return patches_ && resource_id == 10; }

  bool can_patch() const { return patches_; }
  bool load_patch(const std::string& path, Handle context) const;
  bool patch(Handle module) const;
  bool unpatch(Handle module) const;
  /// Gives `slot` to the launch that a kLaunch callback tells of.
  void hand_over(unsigned launch_id, const void* launch, void* slot) const;

 private:
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  std::optional<native::SharedLibrary> library_;
  bool patches_ = false;
  Handle subscriber_ = nullptr;
  int (*set_launch_data_)(Handle, Handle, Handle, const void*) = nullptr;
};

}  // namespace inject
