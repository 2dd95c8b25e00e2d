// Makes an OpenGL context current, as a program would. The libraries are loaded at run time, so
// the few constants that they need stand here by value.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace native {

struct GlContext {
  /// Why there is none; empty if there is.
  std::string failure;
  /// False where GLX sends each call over the wire to the X server.
  std::optional<bool> direct = {};
  std::function<void*(const char*)> find_function = {};

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_function(name));
  }
};

/// `glx`, `egl` and `wgl` take the default. `egl-device` asks for a CUDA device by its number.
GlContext open_gl_context(const std::string& route, int device);

}  // namespace native
