#include "gl_context.hpp"

#include <cstdint>

#include "../../support/shared_library.hpp"

namespace native {
namespace {

using Handle = void*;
using FindFunction = void*(const char*);

GlContext open_egl(std::optional<int> cuda_device) {
  constexpr int kNone = 0x3038, kSurfaceType = 0x3033, kPbuffer = 1, kRenderable = 0x3040, kGl = 8;
  constexpr unsigned kOpenGlApi = 0x30A2, kPlatformDevice = 0x313F;
  constexpr int kCudaDevice = 0x323A, kMostDevices = 64;
  const SharedLibrary egl("libEGL.so.1", "libEGL.dll");
  const GlContext context{"", std::nullopt, egl.find<FindFunction>("eglGetProcAddress")};
  if (!context.find_function) return {"libEGL is not installed"};

  Handle display = cuda_device ? nullptr : egl.find<Handle(Handle)>("eglGetDisplay")(nullptr);
  const auto list = context.find<unsigned(int, Handle*, int*)>("eglQueryDevicesEXT");
  const auto ask = context.find<unsigned(Handle, int, std::intptr_t*)>("eglQueryDeviceAttribEXT");
  const auto open = context.find<Handle(unsigned, Handle, const int*)>("eglGetPlatformDisplayEXT");
  Handle devices[kMostDevices];
  int count = 0;
  if (cuda_device && list && ask && open) list(kMostDevices, devices, &count);
  for (int i = 0; i < count; ++i) {
    std::intptr_t number = -1;
    if (ask(devices[i], kCudaDevice, &number) && number == cuda_device)
      display = open(kPlatformDevice, devices[i], nullptr);
  }
  if (!display) return {cuda_device ? "EGL does not list the CUDA device" : "EGL has no display"};
  if (!egl.find<unsigned(Handle, int*, int*)>("eglInitialize")(display, nullptr, nullptr)) {
    return {"EGL’s display did not start"};
  }

  const int wanted[] = {kSurfaceType, kPbuffer, kRenderable, kGl, kNone};
  Handle config = nullptr;
  egl.find<unsigned(Handle, const int*, Handle*, int, int*)>("eglChooseConfig")(display, wanted,
                                                                                &config, 1, &count);
  egl.find<unsigned(unsigned)>("eglBindAPI")(kOpenGlApi);
  const Handle made = egl.find<Handle(Handle, Handle, Handle, const int*)>("eglCreateContext")(
      display, config, nullptr, nullptr);
  const auto make_current = egl.find<unsigned(Handle, Handle, Handle, Handle)>("eglMakeCurrent");
  return made && make_current(display, nullptr, nullptr, made)
             ? context
             : GlContext{"EGL made no OpenGL context"};
}

#ifdef _WIN32
GlContext open_default() {
  const SharedLibrary gl("", "opengl32.dll");
  if (!gl) return {"opengl32.dll is missing"};
  const HDC surface =
      GetDC(CreateWindowExA(0, "STATIC", "", 0, 0, 0, 1, 1, nullptr, nullptr, nullptr, nullptr));
  PIXELFORMATDESCRIPTOR format{};
  format.nSize = sizeof format, format.nVersion = 1, format.cColorBits = 24;
  format.dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL;
  SetPixelFormat(surface, ChoosePixelFormat(surface, &format), &format);
  const Handle made = gl.find<Handle(HDC)>("wglCreateContext")(surface);
  if (!made || !gl.find<int(HDC, Handle)>("wglMakeCurrent")(surface, made))
    return {"Windows made no OpenGL context"};
  // OpenGL 1.1 is in the library itself, and the rest only in the driver.
  return {"", std::nullopt, [gl](const char* name) {
            void* own = reinterpret_cast<void*>(gl.find<void()>(name));
            return own ? own : gl.find<FindFunction>("wglGetProcAddress")(name);
          }};
}
#else
GlContext open_default() {
  using Id = unsigned long;
  constexpr int kDrawableType = 0x8010, kPbuffer = 4, kRgba = 0x8014, kHeight = 0x8040,
                kWidth = 0x8041;
  const SharedLibrary x11("libX11.so.6", ""), gl("libGL.so.1", "");
  if (!x11 || !gl) return {x11 ? "libGL is not installed" : "libX11 is not installed"};
  const Handle display = x11.find<Handle(const char*)>("XOpenDisplay")(nullptr);
  if (!display) return {"there is no X display"};
  // By default an X error ends the process.
  using OnError = int (*)(Handle, Handle);
  x11.find<OnError(OnError)>("XSetErrorHandler")([](Handle, Handle) { return 0; });

  const int wanted[] = {kDrawableType, kPbuffer, 0}, size[] = {kWidth, 1, kHeight, 1, 0};
  int count = 0;
  const int screen = x11.find<int(Handle)>("XDefaultScreen")(display);
  const Handle* configs = gl.find<Handle*(Handle, int, const int*, int*)>("glXChooseFBConfig")(
      display, screen, wanted, &count);
  if (!configs || count == 0) return {"the X server offers no OpenGL"};
  const Handle made = gl.find<Handle(Handle, Handle, int, Handle, int)>("glXCreateNewContext")(
      display, *configs, kRgba, nullptr, 1);
  const Id surface =
      gl.find<Id(Handle, Handle, const int*)>("glXCreatePbuffer")(display, *configs, size);
  if (!made || !gl.find<int(Handle, Id, Id, Handle)>("glXMakeContextCurrent")(display, surface,
                                                                              surface, made)) {
    return {"the X server made no OpenGL context"};
  }
  return {"", gl.find<int(Handle, Handle)>("glXIsDirect")(display, made) != 0,
          gl.find<FindFunction>("glXGetProcAddressARB")};
}
#endif

}  // namespace

GlContext open_gl_context(const std::string& route, int device) {
  if (route == "egl-device") return open_egl(device);
  return route == "egl" ? open_egl(std::nullopt) : open_default();
}

}  // namespace native
