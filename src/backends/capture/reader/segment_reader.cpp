#include "backends/capture/reader/segment_reader.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

/// Looks for intact chunks after damage. Each false start costs a checksum, so their total is bounded: a file made of
/// nothing but false starts would otherwise take quadratic time.
class Resynchroniser {
 public:
  explicit Resynchroniser(std::string_view bytes) : bytes_(bytes), budget_(8 * bytes.size()) {}

  /// The offset of the first intact chunk after `damaged`, or npos.
  std::size_t next_intact(std::size_t damaged) {
    std::size_t at = damaged;
    while ((at = bytes_.find(chunk_magic, at + 1)) != std::string_view::npos) {
      const ParsedChunk parsed = parse_chunk(bytes_.substr(at, budget_));
      if (parsed.status == ChunkStatus::intact) break;
      if (parsed.status != ChunkStatus::incomplete) budget_ -= parsed.size;
    }
    return at;
  }

  void charge(std::size_t checked_in_vain) { budget_ -= std::min(budget_, checked_in_vain); }

 private:
  std::string_view bytes_;
  std::size_t budget_;
};

}  // namespace

std::vector<Chunk> SegmentReader::scan(std::string_view bytes) {
  std::vector<Chunk> chunks;
  Resynchroniser resynchroniser(bytes);
  std::size_t at = 0;
  while (at < bytes.size()) {
    const ParsedChunk parsed = parse_chunk(bytes.substr(at));
    if (parsed.status == ChunkStatus::intact) {
      definitions_.read(parsed.chunk.definitions);
      chunks.push_back(parsed.chunk);
      at += parsed.size;
      continue;
    }
    if (parsed.status == ChunkStatus::bad_checksum) resynchroniser.charge(parsed.size);
    const std::size_t next = resynchroniser.next_intact(at);
    if (next == std::string_view::npos && parsed.status == ChunkStatus::incomplete) break;
    note_damage(parsed.status, consumed_ + at);
    at = std::min(next, bytes.size());
  }
  intact_chunks_ += chunks.size();
  consumed_ += at;
  unread_tail_ = bytes.size() - at;
  return chunks;
}

void SegmentReader::note_damage(ChunkStatus status, std::uint64_t offset) {
  if (damaged_places_++ != 0) return;
  first_damage_ = status;
  first_damage_offset_ = offset;
}

std::string SegmentReader::problem(bool may_grow) const {
  if (first_damage_ == ChunkStatus::newer_version) return "was written by a newer hccl-diag; upgrade to read it";
  if (first_damage_ == ChunkStatus::not_a_chunk && intact_chunks_ == 0) return "is not a capture";

  std::string problem;
  if (damaged_places_ != 0) {
    problem = text("the chunk at offset {} {}", first_damage_offset_,
                   first_damage_ == ChunkStatus::bad_checksum ? "fails its checksum" : "has a damaged header");
    if (damaged_places_ > 1) problem += text(", and {} more places are damaged", damaged_places_ - 1);
  } else if (!may_grow && unread_tail_ != 0) {
    problem = text("is cut short in the chunk at offset {}", consumed_);
  } else {
    return !may_grow && consumed_ == 0 ? "is empty" : "";
  }
  return problem + text("; read its {} intact chunk{}", intact_chunks_, intact_chunks_ == 1 ? "" : "s");
}

}  // namespace hccl_diag::capture
