// A rank samples its own stack, which it cannot do while another thread keeps the GIL. Then its stack is read from
// outside and left in its crash ring, where every reader finds it, also after the rank was killed.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <thread>

#include "backends/capture/reader/ring_reader.hpp"

namespace hccl_diag::collectives::live {

enum class Redump : std::uint8_t {
  seldom,  ///< For those who keep looking: each time that the silence has doubled, and at least each minute.
  always,
};

/// Whether the ring's process lives, its sampler is silent, and the stack in the ring is too old.
bool needs_dump(const capture::RingSnapshot& ring, Redump redump);

/// Deals with this host's ranks that write into those directories. Other paths, and others' rings, are passed over.
void dump_stuck_interpreters(std::span<const std::filesystem::path> directories, Redump redump);

/// Does the same twice a second for the processes of one `record` command, until the thread is destroyed.
std::jthread watch_interpreters(std::filesystem::path directory, std::string recording);

}  // namespace hccl_diag::collectives::live
