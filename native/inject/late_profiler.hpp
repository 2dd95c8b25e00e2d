// NVIDIA's tool interface takes one subscriber. A profiler inside the program, such as
// torch.profiler, asks for it after we have it, and would be refused.
#pragma once

#include <string>

namespace inject {

/// The path of the CUPTI that the program has loaded, if any.
std::string loaded_cupti();

/// Has the libraries that are loaded now call `step_aside` before they reach cuptiSubscribe.
void yield_to_late_profilers(void (*step_aside)());

}  // namespace inject
