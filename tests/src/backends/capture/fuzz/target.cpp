#include "tests/src/backends/capture/fuzz/target.hpp"

#include <cstdint>

#include "backends/capture/reader/ring_reader.hpp"
#include "backends/capture/reader/segment_reader.hpp"

namespace hccl_diag::test {
namespace {

void read_segment(std::string_view bytes, std::size_t first_part) {
  std::uint64_t sum = 0;
  const Overloaded use_bounded_counts{
      [&](CommId, const CcuDetail& detail) {
        sum += detail.channel_count == 0 ? 0 : detail.channels.at(detail.channel_count - 1);
      },
      [&](CommId, const Mc2Group& group) {
        sum += group.stream_count == 0 ? 0 : group.streams.at(group.stream_count - 1);
      },
      [&](CommId, const Op& op) { sum += name_of(op.kind).size() + size_of(op.data_type); },
      [&](CommId, const Task& task) { sum += name_of(task.type).size() + name_of(task.link).size(); },
      [&](CommId, const auto&) { ++sum; }};

  capture::SegmentReader segment;
  for (const std::size_t size : {first_part, bytes.size()}) {
    for (const capture::Chunk& chunk : segment.scan(bytes.substr(0, size).substr(segment.consumed()))) {
      segment.read(chunk, use_bounded_counts);
    }
  }
  segment.problem();
}

}  // namespace

bool fuzz_capture(std::string_view bytes) {
  const std::size_t size = bytes.size();
  read_segment(bytes, size / 2);
  capture::parse_ring(bytes);

  // A changed byte fails the checksum, so the decoders also get the bytes inside a chunk that is sound.
  const std::size_t split = size == 0 ? 0 : static_cast<std::uint8_t>(bytes[0]) * size / 256;
  std::string framed;
  capture::frame_chunk({.anchor = {size, 1, 1}, .definitions = bytes.substr(0, split), .events = bytes.substr(split)},
                       framed);
  read_segment(framed, 0);
  return true;
}

}  // namespace hccl_diag::test
