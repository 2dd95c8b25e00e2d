#include "python_place.hpp"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <memory>
#include <string_view>

namespace inject::nccl {
namespace {

constexpr int kMostFrames = 128;
constexpr std::size_t kMostPathBytes = 400;

struct Symbol {
  const char* name;

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }
};

struct Python {
  int (*is_initialized)() = Symbol{"Py_IsInitialized"};
  int (*add_pending_call)(int (*)(void*), void*) = Symbol{"Py_AddPendingCall"};
  void* (*current_frame)() = Symbol{"PyEval_GetFrame"};
  void* (*frame_before)(void*) = Symbol{"PyFrame_GetBack"};
  void* (*code_of)(void*) = Symbol{"PyFrame_GetCode"};
  int (*line_of)(void*) = Symbol{"PyFrame_GetLineNumber"};
  void* (*attribute)(void*, const char*) = Symbol{"PyObject_GetAttrString"};
  const char* (*utf8_of)(void*, long*) = Symbol{"PyUnicode_AsUTF8AndSize"};
  void (*hold)(void*) = Symbol{"Py_IncRef"};
  void (*release)(void*) = Symbol{"Py_DecRef"};
  void* (*error)() = Symbol{"PyErr_Occurred"};
  void (*clear_error)() = Symbol{"PyErr_Clear"};
  /// From Python 3.9 on, which is the first to have the functions for frames.
  bool is_there = (dlerror(), frame_before && code_of && add_pending_call);
};

const Python& python() {
  static const Python functions;
  return functions;
}

using Reference = std::unique_ptr<void, void (*)(void*)>;
Reference owned(void* object) { return {object, python().release}; }

std::string text_of(void* code, const char* name) {
  const Reference value = owned(python().attribute(code, name));
  const char* text = value ? python().utf8_of(value.get(), nullptr) : nullptr;
  if (!text) python().clear_error();
  return text ? text : "";
}

bool is_own(std::string_view file) {
  for (const char* library : {"/site-packages/", "/dist-packages/", "/lib/python3", "/warpwatch/",
                              "/torchinductor_", "/.triton/", "/transformers_modules/"}) {
    if (file.find(library) != file.npos) return false;
  }
  // PyTorch's compiler names its files by a hash, in whichever folder it is told to use.
  const std::string_view name = file.substr(file.rfind('/') + 1);
  if (name.size() == 55 && name[0] == 'c' && name.find_first_of("._-") == 52) return false;
  return !file.empty() && (file[0] != '<' || file == "<string>");
}

}  // namespace

bool acts_for_main_python_thread() {
  if (!python().is_there) return false;
  char name[17] = {};
  return syscall(SYS_gettid) == getpid() ||
         (prctl(PR_GET_NAME, name) == 0 && std::string_view(name).rfind("pt_autograd", 0) == 0);
}

bool call_back_from_python(void (*callback)()) {
  const auto call = [](void* wanted) { return reinterpret_cast<void (*)()>(wanted)(), 0; };
  return python().is_initialized() &&
         python().add_pending_call(call, reinterpret_cast<void*>(callback)) == 0;
}

Place current_python_place() {
  if (python().error()) return {};
  Reference frame = owned(python().current_frame());
  python().hold(frame.get());
  for (int depth = 0; frame && depth < kMostFrames; ++depth) {
    const Reference code = owned(python().code_of(frame.get()));
    std::string file = text_of(code.get(), "co_filename");
    if (is_own(file)) {
      file.erase(0, file.size() - std::min(file.size(), kMostPathBytes));
      return {file, text_of(code.get(), "co_name"), std::max(0, python().line_of(frame.get()))};
    }
    frame = owned(python().frame_before(frame.get()));
  }
  python().clear_error();
  return {};
}

}  // namespace inject::nccl
