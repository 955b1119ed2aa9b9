#include "formats/capture/newest_chunks.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hccl_diag::collectives {
namespace {

/// The communicators that have calls in a chunk, and whether a collective begins among them.
using ChunkContents = std::map<CommId, bool>;

/// Looks only at the first bytes of each record: its kind, its size and, for an op, the op's kind.
ChunkContents contents_of(const capture::Chunk& chunk) {
  using capture::Schema;
  ChunkContents contents;
  capture::History<capture::SelectComm> history;
  CommId comm = no_comm;
  bool* has_collective = nullptr;
  for (capture::ByteReader bytes(chunk.events); !bytes.empty();) {
    const std::uint8_t kind = bytes.byte();
    capture::ByteReader body(bytes.bytes(bytes.byte()));
    if (kind == Schema<capture::SelectComm>::kind) {
      comm = capture::decode_record(body, history, {}).comm;
      has_collective = nullptr;
    } else if (kind == Schema<Op>::kind || kind == Schema<OpEnd>::kind || kind == Schema<OpMark>::kind ||
               kind == Schema<CardTime>::kind) {
      if (has_collective == nullptr) has_collective = &contents[comm];
      if (kind == Schema<Op>::kind && !is_point_to_point(static_cast<OpKind>(body.byte()))) *has_collective = true;
    }
  }
  return contents;
}

}  // namespace

std::size_t call_bytes_of(const capture::Chunk& chunk) { return contents_of(chunk).empty() ? 0 : chunk.events.size(); }

void read_newest_chunks(std::span<const capture::Chunk> chunks, ProcessBuilder& builder) {
  std::vector<ChunkContents> contents(chunks.size());
  std::vector<bool> wanted(chunks.size());
  ChunkContents later;
  std::size_t later_bytes = 0;
  for (std::size_t at = chunks.size(); at-- > 0; later_bytes += contents[at].empty() ? 0 : chunks[at].events.size()) {
    contents[at] = contents_of(chunks[at]);
    wanted[at] = later_bytes < newest_event_bytes;
    for (const auto& [comm, has_collective] : contents[at]) {
      const auto [seen, is_new] = later.try_emplace(comm, has_collective);
      if (is_new || (has_collective && !seen->second)) wanted[at] = true;
      seen->second = seen->second || has_collective;
    }
  }

  std::map<CommId, bool> in_sight;
  for (std::size_t at = 0; at < chunks.size(); ++at) {
    wanted[at] ? builder.read(chunks[at]) : builder.skim(chunks[at]);
    for (const auto& [comm, has_collective] : contents[at]) {
      if (std::exchange(in_sight[comm], wanted[at]) && !wanted[at]) builder.lose_sight(comm);
    }
  }
}

}  // namespace hccl_diag::collectives
