# What `warpwatch exec` puts into a program: a small library that is preloaded, and the one that it loads.
add_library(preload MODULE preload/preload.cpp preload/nccl.cpp)
set_target_properties(preload PROPERTIES OUTPUT_NAME warpwatch-preload PREFIX ""
                                         LIBRARY_OUTPUT_DIRECTORY ${ADDON_DIR})
# Its dlsym depends on a tail call, whatever the build type.
target_compile_options(preload PRIVATE -O2 -fno-exceptions -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE)
target_link_options(preload PRIVATE -nostdlib LINKER:-Bsymbolic,--no-as-needed,-l:libdl.so.2
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/preload.map)

find_package(Threads REQUIRED)
add_library(inject MODULE inject.cpp watcher.cpp blocks/block_counter.cpp blocks/sanitizer_api.cpp
                          driver/calls.cpp hooks.cpp launches/functions.cpp launches/launches.cpp
                          launches/patcher.cpp launches/poller.cpp nccl/calls.cpp nccl/communicator.cpp
                          nccl/hooks.cpp nccl/python_place.cpp nccl/record.cpp
                          report/gpu_stats.cpp report/wrapper_socket.cpp memory/memory.cpp)
set_target_properties(inject PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
set_target_properties(inject PROPERTIES OUTPUT_NAME warpwatch-inject PREFIX ""
                                        LIBRARY_OUTPUT_DIRECTORY ${ADDON_DIR})
target_link_libraries(inject PRIVATE warpwatch::warpwatch Threads::Threads ${CMAKE_DL_LIBS})
# The program may have loaded an older C++ library than ours, and must not see ours.
target_link_options(inject PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete)

if(HAVE_CUDA)
  # A patch is machine code, so it is built for every family of cards that the toolkit knows.
  set(patch ${ADDON_DIR}/block-exit.fatbin)
  add_custom_command(OUTPUT ${patch} DEPENDS blocks/block_exit.cu blocks/block_slot.hpp
    COMMAND ${CMAKE_CUDA_COMPILER} --fatbin --compile-as-tools-patch -arch=all-major -std=c++17
            -Wno-deprecated-gpu-targets --Werror=all-warnings
            ${CMAKE_CURRENT_SOURCE_DIR}/blocks/block_exit.cu -o ${patch})
  add_custom_target(block_exit ALL DEPENDS ${patch})
endif()
