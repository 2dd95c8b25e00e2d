# Builds the addon, and with WARPWATCH_CHECKS the native tests and benchmarks.
# scripts/lib/builds.js runs it through cmake-js.
cmake_minimum_required(VERSION 3.20)
project(warpwatch_app LANGUAGES CXX)

option(WARPWATCH_CUDA "Compile the CUDA code where nvcc is found" ON)
option(WARPWATCH_CHECKS "Also build tests and benchmarks, with warnings as errors" OFF)

include(cmake/toolchain.cmake)
add_subdirectory(sdk/cpp)

file(GLOB workload_sources CONFIGURE_DEPENDS kernels/*.cu)
set(portable_sources ${workload_sources} native/addon/devices.cu native/addon/lab/gpu_lane.cu
                     native/addon/doctor/graphics.cu)
compile_as_cpp_without_nvcc(${portable_sources})

add_library(addon SHARED native/addon/addon.cpp native/addon/sensors.cpp native/addon/lab/cpu_lane.cpp
                         native/addon/doctor/gl_context.cpp ${portable_sources} ${CMAKE_JS_SRC})
if(HAVE_CUDA)
  target_sources(addon PRIVATE native/addon/doctor/bandwidth.cu native/addon/doctor/peers.cu)
  target_compile_definitions(addon PRIVATE HAVE_CUDA)
  # So that `why` can name the line of the workload that hangs on purpose.
  set_source_files_properties(kernels/stall.cu PROPERTIES COMPILE_OPTIONS -lineinfo)
endif()
set_target_properties(addon PROPERTIES OUTPUT_NAME warpwatch PREFIX "" SUFFIX ".node")
target_include_directories(addon PRIVATE kernels)
set_source_files_properties(native/addon/lab/cpu_lane.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/native/addon/lab/cpu_runtime)
target_include_directories(addon SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(addon PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS
                                         NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
target_link_libraries(addon PRIVATE warpwatch::warpwatch ${CMAKE_JS_LIB})

if(MSVC)
  # Node's functions come from whichever program loads the addon: node.exe, or Electron.
  execute_process(COMMAND ${CMAKE_AR} /def:${CMAKE_JS_NODELIB_DEF} /out:${CMAKE_JS_NODELIB_TARGET}
                          ${CMAKE_STATIC_LINKER_FLAGS})
  target_link_libraries(addon PRIVATE delayimp)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(ADDON_DIR ${PROJECT_BINARY_DIR}/Release)
  add_subdirectory(native/inject)
  add_executable(parent native/parent/main.cpp)
  set_target_properties(parent PROPERTIES OUTPUT_NAME warpwatch-parent RUNTIME_OUTPUT_DIRECTORY ${ADDON_DIR})
  add_executable(terminal native/terminal/terminal.cpp)
  target_link_libraries(terminal PRIVATE util)
  set_target_properties(terminal PROPERTIES OUTPUT_NAME warpwatch-terminal RUNTIME_OUTPUT_DIRECTORY ${ADDON_DIR})
endif()

if(WARPWATCH_CHECKS)
  # The expression keeps Visual Studio from adding a folder for the configuration.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_SOURCE_DIR}/out/checks>)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  link_libraries(warpwatch::warpwatch)
  add_subdirectory(examples/cpp)
  add_subdirectory(tests/native)
  add_subdirectory(bench/native)
endif()
