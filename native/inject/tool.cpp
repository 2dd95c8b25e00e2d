#include "tool.hpp"

namespace inject {

template <class... Arguments>
int Tool::call(const char* function, Arguments... arguments) const {
  const std::string name = (patches_ ? "sanitizer" : "cupti") + std::string(function);
  const auto found = library_->find<int(Arguments...)>(name.c_str());
  return found ? found(arguments...) : -1;
}

std::optional<std::string> Tool::subscribe(const std::vector<std::string>& libraries,
                                           Callback callback) {
  std::string reason =
      "neither NVIDIA's Sanitizer API nor CUPTI was found. Install the CUDA toolkit, or set "
      "CUDA_HOME";
  for (const std::string& path : libraries) {
    if (!library_.emplace(path.c_str(), "")) continue;
    set_launch_data_ = Symbol{*library_, "sanitizerSetLaunchCallbackData"};
    patches_ = set_launch_data_ != nullptr;
    const int status = call("Subscribe", &subscriber_, callback, Handle{});
    if (status == (patches_ ? kSanitizerTaken : kCuptiTaken)) {
      return "another profiler holds NVIDIA's tool interface, so Warpwatch stepped aside";
    }
    if (status != 0) {
      reason = path + " refused, with error " + std::to_string(status) +
               ". Set CUDA_HOME to a toolkit that suits the driver";
      continue;
    }
    for (const Domain domain : {kDriverApi, kRuntimeApi}) {
      call("EnableDomain", 1u, subscriber_, domain);
    }
    for (unsigned id = 1; id <= 10; ++id) {
      if (is_context_ending(id) || is_module_ending(id)) {
        call("EnableCallback", 1u, subscriber_, kResource, id);
      }
    }
    return std::nullopt;
  }
  return reason;
}

void Tool::unsubscribe() { call("Unsubscribe", subscriber_); }

void Tool::mute(Domain domain, unsigned id) const {
  call("EnableCallback", 0u, subscriber_, domain, id);
}

bool Tool::load_patch(const std::string& path, Handle context) const {
  return call("AddPatchesFromFile", path.c_str(), context) == 0 &&
         call("EnableCallback", 1u, subscriber_, kLaunch, kLaunchBegins) == 0;
}

bool Tool::patch(Handle module) const {
  const char* const function = "warpwatch_block_exit";
  return call("PatchInstructions", kBlockExit, module, function) == 0 &&
         call("PatchModule", module) == 0;
}

bool Tool::unpatch(Handle module) const { return call("UnpatchModule", module) == 0; }

void Tool::hand_over(unsigned launch_id, const void* launch, void* slot) const {
  if (launch_id != kLaunchBegins) return;
  const auto& data = *static_cast<const LaunchData*>(launch);
  set_launch_data_(data.launch, data.function, data.stream_handle, slot);
}

}  // namespace inject
