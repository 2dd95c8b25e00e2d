# Finds nvcc if there is one, and sets the flags that every target shares.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)  # or warnings in the SDK would be hidden

if(WARPWATCH_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

# An nvcc that refuses this machine's compiler would stop the whole build at enable_language.
if(WARPWATCH_CUDA AND CMAKE_CUDA_COMPILER AND NOT NVCC_WORKS)
  set(trial ${PROJECT_BINARY_DIR}/nvcc-trial)
  file(WRITE ${trial}/CMakeLists.txt "cmake_minimum_required(VERSION 3.20)\nproject(trial CUDA)\n")
  file(REMOVE_RECURSE ${trial}/build)
  set(trial_options -G ${CMAKE_GENERATOR} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  if(CMAKE_GENERATOR_PLATFORM)
    list(APPEND trial_options -A ${CMAKE_GENERATOR_PLATFORM})
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${trial} -B ${trial}/build ${trial_options}
                  RESULT_VARIABLE trial_failed OUTPUT_QUIET ERROR_FILE ${trial}/errors.txt)
  if(trial_failed)
    file(STRINGS ${trial}/errors.txt reason REGEX "error|fatal|unsupported" LIMIT_COUNT 1)
    string(STRIP "${reason}" reason)
    message(NOTICE "${CMAKE_CUDA_COMPILER} cannot compile here: ${reason}\n"
                   "All that it said is in ${trial}/errors.txt. CUDAHOSTCXX gives it another compiler.")
    set(WARPWATCH_CUDA OFF)
  else()
    set(NVCC_WORKS ON CACHE INTERNAL "")
  endif()
endif()

if(WARPWATCH_CUDA AND CMAKE_CUDA_COMPILER)
  set(HAVE_CUDA ON)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(choose_architectures ON)
  endif()
  enable_language(CUDA)
  if(choose_architectures)
    # Machine code for the oldest card that this toolkit reaches and for the common data-centre
    # ones. The driver compiles the PTX for any other.
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
      set(architectures 61 80-real 90)
    else()
      set(architectures 75-real 80-real 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures" FORCE)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>")
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # loads on a machine with no driver
else()
  set(HAVE_CUDA OFF)
  message(NOTICE "Building without CUDA: workloads will run on the CPU only")
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
endif()

if(MSVC)
  set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:/utf-8;/W3>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=/utf-8>")
else()
  set(warnings -Wall -Wextra -Wconversion)
  if(WARPWATCH_CHECKS)
    list(APPEND warnings -Werror)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  endif()
  list(JOIN warnings "," host_warnings)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_warnings}>")
endif()

# For .cu files that keep their device code behind __CUDACC__.
function(compile_as_cpp_without_nvcc)
  if(NOT HAVE_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
