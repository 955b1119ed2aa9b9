#include "backends/capture/format/chunk.hpp"

#include <bit>
#include <cstring>

#include "support/hash.hpp"

namespace hccl_diag::capture {
namespace {

static_assert(std::endian::native == std::endian::little, "captures are written in the machine's byte order");

struct [[gnu::packed]] ChunkHeader {
  char magic[4];
  std::uint64_t checksum;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint32_t definitions_size;
  std::uint32_t events_size;
  std::uint64_t ticks;
  std::uint64_t wall_ns;
  std::uint64_t steady_ns;
};
static_assert(sizeof(ChunkHeader) == chunk_header_size);

std::uint64_t checksum_of(std::string_view whole_chunk) {
  return hash_bytes(whole_chunk.substr(offsetof(ChunkHeader, version)));
}

}  // namespace

void frame_chunk(const Chunk& chunk, std::string& out) {
  ChunkHeader header{.version = format_version,
                     .header_size = chunk_header_size,
                     .definitions_size = static_cast<std::uint32_t>(chunk.definitions.size()),
                     .events_size = static_cast<std::uint32_t>(chunk.events.size()),
                     .ticks = chunk.anchor.ticks,
                     .wall_ns = chunk.anchor.wall_ns,
                     .steady_ns = chunk.anchor.steady_ns};
  chunk_magic.copy(header.magic, sizeof header.magic);
  out.assign(reinterpret_cast<const char*>(&header), sizeof header).append(chunk.definitions).append(chunk.events);
  const std::uint64_t checksum = checksum_of(out);
  std::memcpy(&out[offsetof(ChunkHeader, checksum)], &checksum, sizeof checksum);
}

ParsedChunk parse_chunk(std::string_view bytes) {
  if (!chunk_magic.starts_with(bytes.substr(0, chunk_magic.size()))) return {ChunkStatus::not_a_chunk};
  if (bytes.size() < sizeof(ChunkHeader)) return {ChunkStatus::incomplete};
  ChunkHeader header;
  std::memcpy(&header, bytes.data(), sizeof header);

  const std::size_t size = std::size_t{header.header_size} + header.definitions_size + header.events_size;
  if (header.header_size < sizeof header || size > max_chunk_size) return {ChunkStatus::not_a_chunk};
  if (size > bytes.size()) return {ChunkStatus::incomplete, size};
  if (checksum_of(bytes.substr(0, size)) != header.checksum) return {ChunkStatus::bad_checksum, size};
  if (header.version > format_version) return {ChunkStatus::newer_version, size};
  return {.size = size,
          .chunk = {.anchor = {header.ticks, header.wall_ns, header.steady_ns},
                    .definitions = bytes.substr(header.header_size, header.definitions_size),
                    .events = bytes.substr(size - header.events_size, header.events_size)}};
}

}  // namespace hccl_diag::capture
