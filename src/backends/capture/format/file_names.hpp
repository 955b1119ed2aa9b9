#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "events/process.hpp"

namespace hccl_diag::capture {

inline constexpr std::string_view segment_extension = ".capture";
inline constexpr std::string_view ring_extension = ".ring";
inline constexpr std::string_view live_ring_prefix = "hccl-diag-";
inline constexpr const char* shared_memory_directory = "/dev/shm";

/// What all of a process's file names start with, such as "rank3-node7-4242-9f0c2a51d3b8e644". It has no dot.
std::string file_stem(const ProcessInfo& process);

/// "STEM.000012.capture"
std::string segment_name(std::string_view stem, std::uint64_t segment);

/// "hccl-diag-STEM.ring", the ring's name in shared memory. Its copy in a capture is "STEM.ring".
std::string live_ring_name(std::string_view stem);

}  // namespace hccl_diag::capture
