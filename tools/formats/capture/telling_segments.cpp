#include "formats/capture/telling_segments.hpp"

#include "formats/capture/newest_chunks.hpp"
#include "formats/capture/recorded_process.hpp"

namespace hccl_diag::collectives {
namespace {

/// It stops counting once there are enough, which a busy segment's beginning shows.
std::size_t count_event_bytes(const InputFile& segment) {
  std::size_t total = 0;
  for (const std::size_t limit : {8 * newest_event_bytes, max_segment_bytes}) {
    const std::string bytes = read_or_warn(segment, limit, [](std::string_view) {});
    total = 0;
    for (const capture::Chunk& chunk : capture::SegmentReader().scan(bytes)) {
      if (total < newest_event_bytes) total += call_bytes_of(chunk);
    }
    if (total >= newest_event_bytes || bytes.size() < limit) break;
  }
  return total;
}

}  // namespace

std::size_t first_telling_segment(const InputFiles& segments) {
  std::size_t total = 0;
  for (std::size_t at = segments.size(); at-- > 1;) {
    total += count_event_bytes(*segments[at]);
    if (total >= newest_event_bytes) return at;
  }
  return 0;
}

}  // namespace hccl_diag::collectives
