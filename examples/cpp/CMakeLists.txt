# cmake -B build -Dwarpwatch_DIR="$(warpwatch sdk cmake)" && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(warpwatch_examples LANGUAGES CXX)

if(NOT TARGET warpwatch::warpwatch)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
  endif()
  find_package(warpwatch REQUIRED)
  link_libraries(warpwatch::warpwatch)
endif()

add_executable(host_threads host_threads.cpp)

if(CMAKE_CUDA_COMPILER_LOADED)
  add_executable(three_lines three_lines.cu)
  add_executable(hot_loop hot_loop.cu)
  add_executable(graph_and_phases graph_and_phases.cu)
  add_executable(cooperative_solver cooperative_solver.cu)
endif()
