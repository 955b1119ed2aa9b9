#include "tests/src/backends/capture/read_back/read_back.hpp"

#include <stdexcept>

#include "backends/capture/reader/live_rings.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::test {
namespace {

capture::ProcessFiles only_process_in(const std::filesystem::path& directory) {
  const std::vector<capture::ProcessFiles> processes = capture::find_processes(directory);
  if (processes.size() != 1) throw std::runtime_error(std::to_string(processes.size()) + " processes were recorded");
  return processes.front();
}

}  // namespace

ReadBack::ReadBack(const std::filesystem::path& directory) : ReadBack(only_process_in(directory)) {}

ReadBack::ReadBack(const capture::ProcessFiles& files) {
  const Overloaded keep{[&](CommId comm, const CommProgress& latest) { progress[comm] = latest; },
                        [&](CommId, const Loss& latest) { loss = latest; },
                        [&](CommId, const OwnCost& latest) { cost = latest; },
                        [&](CommId, const LevelChange& change) { levels.push_back(change); },
                        [&](CommId, const Exit& mark) { exit = mark; },
                        [&](CommId comm, const Event& event) { events[comm].push_back(event); }};
  for (const std::filesystem::path& path : files.segments) {
    const std::string bytes = read_file(path);
    capture::SegmentReader segment(std::move(definitions));
    for (const capture::Chunk& chunk : segment.scan(bytes)) {
      segment.read(chunk, keep);
      chunk_times.push_back(segment.scale_of(chunk).anchor_ns());
    }
    if (!segment.problem().empty()) problems.push_back(segment.problem());
    definitions = segment.definitions();
  }
  if (files.ring) ring = capture::parse_ring(capture::copy_ring(*files.ring).value());
}

}  // namespace hccl_diag::test
