// What can be found out about this machine. Facts only: the words for users are in TypeScript.
#pragma once

#include "facts.hpp"

namespace native {

/// What the CUDA runtime says. It opens no context, so it takes no memory on any card.
Facts find_devices();

/// How each card is doing now, from NVML.
Facts read_sensors();

/// Where an OpenGL context lands, and whether CUDA's `device` (if not -1) can write its buffer.
Facts probe_graphics(const std::string& route, int device);

// The rest need a build with CUDA, and throw kernels::Failure.

/// All zeros if CUDA refuses: this one does not throw.
std::string uuid_of(int device);

/// Times copies of this size, each way, from each kind of host memory.
Facts measure_transfers(int device, std::size_t bytes);

/// What the driver claims for each ordered pair of cards. Nothing is enabled.
Facts find_peer_claims();

/// Has `reader` read and copy a pitched volume of `owner`'s. They may be the same card.
Facts test_peer(int reader, int owner);

}  // namespace native
