// A segment is a file of chunks. A chunk with nothing in it is a heartbeat. All numbers are little-endian.
//
//   0       4          12        14            16                 20            24       48
//   | magic | checksum | version | header size | definitions size | events size | anchor | definitions | events |
//                      '--------------------------------- XXH3 ---------------------------------------------------'
//
// The magic number and the checksum let a reader find its way back after damage, at 48 bytes a chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "events/process.hpp"

namespace hccl_diag::capture {

/// Raised only for a change that older readers cannot skip.
inline constexpr std::uint16_t format_version = 1;
inline constexpr std::string_view chunk_magic = "\x89HDC";
inline constexpr std::size_t chunk_header_size = 48;
inline constexpr std::size_t max_chunk_size = std::size_t{64} << 20;

/// Its sections point into the bytes that it was parsed from.
struct Chunk {
  Anchor anchor;  ///< Taken as it was written: after all its events.
  std::string_view definitions;
  std::string_view events;
};

/// Replaces the content of `out`.
void frame_chunk(const Chunk& chunk, std::string& out);

enum class ChunkStatus { intact, incomplete, not_a_chunk, bad_checksum, newer_version };

struct ParsedChunk {
  ChunkStatus status = ChunkStatus::intact;
  std::size_t size = 0;  ///< As its header gives it, or 0.
  Chunk chunk;
};

/// Parses the chunk at the start of `bytes`.
ParsedChunk parse_chunk(std::string_view bytes);

}  // namespace hccl_diag::capture
