#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/capture/format/chunk.hpp"
#include "backends/capture/format/definitions.hpp"
#include "backends/capture/format/event_decoder.hpp"

namespace hccl_diag::capture {

/// Reads one segment, which may be damaged or still growing. Scanning checks the chunks and takes in their definitions
/// at the speed of memory; events are decoded on request, any chunk by itself.
class SegmentReader {
 public:
  /// `known` may hold what the process's other segments defined.
  explicit SegmentReader(Definitions known = {}) : definitions_(std::move(known)) {}

  /// `bytes` continue the file from `consumed()`. Returns their intact chunks, which point into them. A chunk that is
  /// not yet whole is left for the next call.
  std::vector<Chunk> scan(std::string_view bytes);
  std::uint64_t consumed() const { return consumed_; }

  const Definitions& definitions() const { return definitions_; }

  /// Its `anchor_ns()` is when the chunk was written. Without `definitions().process`, ticks stay as they are.
  TimeScale scale_of(const Chunk& chunk) const {
    return definitions_.process ? TimeScale(definitions_.process->start, chunk.anchor) : TimeScale();
  }

  /// See `decode_events`. After damage, an event may name a communicator that has no definition.
  template <class Handler>
  void read(const Chunk& chunk, Handler&& handler) const {
    decode_events(chunk.events, scale_of(chunk), handler);
  }

  /// What was wrong in the scans so far, in words to put after the file's name; empty if nothing was. Pass
  /// `may_grow` while the writer lives, and a last chunk that is not yet whole is no fault.
  std::string problem(bool may_grow = false) const;

 private:
  void note_damage(ChunkStatus status, std::uint64_t offset);

  Definitions definitions_;
  std::uint64_t consumed_ = 0;
  std::uint64_t unread_tail_ = 0;
  std::uint64_t intact_chunks_ = 0;
  std::uint64_t damaged_places_ = 0;
  std::uint64_t first_damage_offset_ = 0;
  ChunkStatus first_damage_ = ChunkStatus::intact;
};

}  // namespace hccl_diag::capture
