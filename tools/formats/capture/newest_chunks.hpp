#pragma once

#include <cstddef>
#include <span>

#include "formats/capture/process_builder.hpp"

namespace hccl_diag::collectives {

/// This many bytes of events, several hundred calls, are read from the end of a capture in any case.
inline constexpr std::size_t newest_event_bytes = 16 << 10;

/// The size of its events, or 0 if none concerns a call: a rank that hangs goes on writing samples of its counters.
std::size_t call_bytes_of(const capture::Chunk& chunk);

/// Has `builder` read the last of `chunks`, and for each communicator the chunks with its last collective and its last
/// event, however old. It skims the others.
void read_newest_chunks(std::span<const capture::Chunk> chunks, ProcessBuilder& builder);

}  // namespace hccl_diag::collectives
