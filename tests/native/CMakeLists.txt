# Programs that use the SDK as a user's would. The tests in tests/sdk and tests/gpu run their
# scenarios by name, and judge the logs with the real reader.
add_executable(host_scenarios host_scenarios.cpp)
add_executable(secret_scenarios secret_scenarios.cpp)

add_executable(scripted_scenarios scripted_scenarios.cpp)
target_include_directories(scripted_scenarios PRIVATE ${PROJECT_SOURCE_DIR}/native/addon/lab/cpu_runtime)
target_compile_definitions(scripted_scenarios PRIVATE WARPWATCH_CUDA)

# Only `npm run test:system` builds these.
add_custom_target(sanitized)
function(sanitize name sanitizer)
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_options(${name} PRIVATE -fsanitize=${sanitizer} -O1 -g1)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizer})
  add_dependencies(sanitized ${name})
endfunction()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(awkward_scenarios awkward_scenarios.cpp)
  add_executable(parts_scenarios parts_scenarios.cpp)
  add_executable(chosen_id chosen_id.cpp)
  add_library(faulty_disk MODULE faulty_disk.cpp)

  foreach(sanitizer thread address)
    foreach(kind host scripted)
      set(name ${sanitizer}_${kind}_scenarios)
      add_executable(${name} ${kind}_scenarios.cpp)
      target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${kind}_scenarios,INCLUDE_DIRECTORIES>)
      target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:${kind}_scenarios,COMPILE_DEFINITIONS>)
      sanitize(${name} ${sanitizer})
    endforeach()
  endforeach()
endif()

if(NOT WIN32)
  add_library(scripted_nvml MODULE scripted_nvml.cpp)
  set_target_properties(scripted_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scripted-nvml)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(scripted_driver SHARED scripted_driver.cpp)
  set_target_properties(scripted_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scripted-driver)
  target_link_libraries(scripted_driver PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(scripted_driver PRIVATE LINKER:-Bsymbolic-functions)
  add_executable(driver_scenarios driver_scenarios.cpp)
  target_link_libraries(driver_scenarios PRIVATE scripted_driver)
  set_target_properties(driver_scenarios PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

  add_library(scripted_nccl SHARED scripted_nccl.cpp)
  set_target_properties(scripted_nccl PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2 CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scripted-driver
                        BUILD_RPATH_USE_ORIGIN ON)
  target_link_libraries(scripted_nccl PUBLIC scripted_driver)
  # These take the NCCL and the driver that LD_LIBRARY_PATH leads to.
  add_executable(nccl_scenarios nccl_scenarios.cpp)
  add_library(nccl_extension MODULE nccl_scenarios.cpp)
  foreach(name nccl_scenarios nccl_extension)
    target_link_libraries(${name} PRIVATE scripted_nccl)
    set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  endforeach()

  get_target_property(inject_sources inject SOURCES)
  list(TRANSFORM inject_sources PREPEND ${PROJECT_SOURCE_DIR}/native/inject/)
  add_library(thread_inject MODULE ${inject_sources})
  add_executable(thread_driver_scenarios driver_scenarios.cpp)
  target_link_libraries(thread_driver_scenarios PRIVATE scripted_driver)
  target_include_directories(thread_inject PRIVATE $<TARGET_PROPERTY:inject,INCLUDE_DIRECTORIES>)
  sanitize(thread_inject thread)
  sanitize(thread_driver_scenarios thread)

  add_library(interposer MODULE interposer.cpp)

  find_package(OpenMP REQUIRED COMPONENTS CXX)
  add_executable(omp_target omp_target.cpp)
  target_link_libraries(omp_target PRIVATE OpenMP::OpenMP_CXX)
endif()

if(HAVE_CUDA)
  add_executable(gpu_scenarios gpu_scenarios.cu)

  if(NOT WIN32)
    add_executable(unaware_scenarios unaware_scenarios.cu)
    add_executable(look_scenarios look_scenarios.cu)
    target_compile_options(look_scenarios PRIVATE -lineinfo)
    foreach(name verdict_scenarios verdict_scenarios_disabled)
      add_executable(${name} verdict_scenarios.cu)
      target_compile_options(${name} PRIVATE -lineinfo)
    endforeach()
    target_compile_definitions(verdict_scenarios_disabled PRIVATE WARPWATCH_DISABLE)

    add_library(driver_stub SHARED driver_stub.cpp)
    set_target_properties(driver_stub PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stub)
    add_executable(driver_api driver_api.cpp)
    target_include_directories(driver_api SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
    target_link_libraries(driver_api PRIVATE driver_stub)
    set_target_properties(driver_api PROPERTIES SKIP_BUILD_RPATH ON)

    add_library(nvtx_recorder MODULE nvtx_recorder.cpp)
    target_include_directories(nvtx_recorder SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  endif()

  foreach(example three_lines hot_loop graph_and_phases cooperative_solver)
    add_executable(${example}_disabled ${PROJECT_SOURCE_DIR}/examples/cpp/${example}.cu)
    target_compile_definitions(${example}_disabled PRIVATE WARPWATCH_DISABLE)
  endforeach()
endif()
