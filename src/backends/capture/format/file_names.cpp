#include "backends/capture/format/file_names.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace hccl_diag::capture {

std::string file_stem(const ProcessInfo& process) {
  std::string host = process.host.substr(0, std::min<std::size_t>(process.host.find('.'), 64));
  const auto is_unsafe = [](char c) {
    return !((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-');
  };
  std::replace_if(host.begin(), host.end(), is_unsafe, '_');
  const std::string rank = process.rank == no_rank ? "process" : text("rank{}", process.rank);
  return text("{}-{}-{}-{:016x}", rank, host, process.pid, process.id);
}

std::string segment_name(std::string_view stem, std::uint64_t segment) {
  return text("{}.{:06}{}", stem, segment, segment_extension);
}

std::string live_ring_name(std::string_view stem) { return text("{}{}{}", live_ring_prefix, stem, ring_extension); }

}  // namespace hccl_diag::capture
