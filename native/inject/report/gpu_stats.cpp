#include "gpu_stats.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <warpwatch/detail/gpu/uuid_text.hpp>

namespace inject {
namespace {

constexpr std::size_t kMaxKernels = 4096, kReportedKernels = 32, kMaxFailures = 16;
constexpr std::size_t kMaxNameBytes = 400;

}  // namespace

std::string without_types(std::string name) {
  static const std::string kAnonymous = "(anonymous namespace)::";
  for (std::size_t at; (at = name.find(kAnonymous)) != name.npos;)
    name.erase(at, kAnonymous.size());
  if (!name.empty() && name.back() == ')') {
    std::size_t at = name.size();
    for (int depth = 0; at-- > 0;) {
      depth += (name[at] == ')') - (name[at] == '(');
      if (depth == 0) break;
    }
    name = name.substr(0, at);
  }
  return name.substr(name.rfind("void ", 0) == 0 ? 5 : 0, kMaxNameBytes);
}

std::string demangled(const char* symbol) {
  // A name such as "f" would be read as a type.
  if (symbol[0] != '_' || symbol[1] != 'Z') return symbol;
  char* text = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  const std::string name = text ? text : symbol;
  std::free(text);
  return name;
}

Kernel& GpuStats::kernel(const std::string& signature,
                         const std::vector<std::string>& graph_kernels) {
  const std::string name = without_types(signature);
  std::string key = name;
  for (const std::string& held : graph_kernels) key += '\n' + held;
  const std::lock_guard<std::mutex> lock(mutex_);
  const bool has_room = kernels_.size() < kMaxKernels || kernels_.count(key);
  const auto [entry, is_new] = kernels_.try_emplace(has_room ? key : "other kernels");
  if (is_new) entry->second.name = has_room ? name : entry->first;
  if (is_new && has_room) entry->second.graph_kernels = graph_kernels;
  return entry->second;
}

Count GpuStats::launched() const {
  Count sum = 0;
  for (const auto& [key, kernel] : kernels_) sum += kernel.launches;
  return sum;
}

void GpuStats::note_device(int device) {
  char name[256] = {}, uuid[16] = {};
  if (driver().device_name(name, sizeof name - 1, device) || driver().device_uuid(uuid, device)) {
    return;
  }
  const std::lock_guard<std::mutex> lock(mutex_);
  devices_[device] = JsonLine().text("name", name).text("uuid", warpwatch::detail::uuid_text(uuid));
}

bool GpuStats::note_failure(const std::string& call, int code, const std::string& subject) {
  const std::lock_guard<std::mutex> lock(mutex_);
  Failure failure{call, subject.substr(0, kMaxNameBytes), code, 1, launched()};
  const auto same = std::find_if(failures_.begin(), failures_.end(), [&](const Failure& other) {
    return other.code == code && other.call == call && other.subject == failure.subject;
  });
  const bool is_new = same == failures_.end(), has_room = failures_.size() < kMaxFailures;
  if (!is_new) failure.count += same->count;
  if (!is_new || !has_room) failures_.erase(is_new ? failures_.begin() : same);
  failures_.push_back(std::move(failure));
  return is_new && has_room;
}

void GpuStats::note_unseen(const std::string& reason) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (unseen_.empty()) unseen_ = reason;
}

JsonLine GpuStats::report() {
  const std::lock_guard<std::mutex> lock(mutex_);
  const Count ended = finished,
              launches = launched();  // read second, so that `ended` never exceeds it
  std::vector<JsonLine> devices, failures;
  for (const auto& [number, device] : devices_) devices.push_back(device);
  for (const Failure& failure : failures_) {
    const char* name = nullptr;
    driver().error_name(failure.code, &name);
    failures.push_back(JsonLine()
                           .text("call", failure.call)
                           .text_if_any("subject", failure.subject)
                           .number("code", failure.code)
                           .text_if_any("name", name ? name : "")
                           .count("count", failure.count)
                           .flag("launchedSince", launches > failure.launched_before));
  }
  const Kernel* last = latest_;
  return JsonLine("report")
      .text_if_any("unseen", unseen_)
      .flag("opened", opened)
      .objects("devices", devices)
      .count("finished", ended)
      .count("launched", launches)
      .count("copiedBytes", copied_bytes)
      .number("busySeconds", busy_seconds)
      .number("copySeconds", copy_seconds)
      .number("collectiveSeconds", collective_seconds)
      .text_if_any("latest", last ? last->name : "")
      .objects("kernels", longest_kernels())
      .objects("failures", failures);
}

std::vector<JsonLine> GpuStats::longest_kernels() {
  std::vector<std::pair<double, const Kernel*>> ranked;
  for (const auto& [name, kernel] : kernels_) {
    if (kernel.launches > 0) ranked.emplace_back(kernel.seconds, &kernel);
  }
  std::sort(ranked.rbegin(), ranked.rend());
  ranked.resize(std::min(ranked.size(), kReportedKernels));
  std::vector<JsonLine> rows;
  for (const auto& [seconds, kernel] : ranked) {
    rows.push_back(JsonLine()
                       .text("name", kernel->name)
                       .texts("holds", kernel->graph_kernels)
                       .count("launches", kernel->launches)
                       .number("seconds", seconds)
                       .flag("estimated", kernel->estimated));
  }
  return rows;
}

}  // namespace inject
