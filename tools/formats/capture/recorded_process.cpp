#include "formats/capture/recorded_process.hpp"

#include <algorithm>
#include <map>

#include "backends/capture/format/ring_layout.hpp"
#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/live_rings.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "io/error.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t max_ring_bytes = std::size_t{257} << 20;

void ignore_warning(std::string_view /*message*/) {}

/// Failures are left to those who read the file in earnest.
std::string glance_at(const InputFile& file, std::uint64_t offset, std::size_t count) {
  try {
    return file.read(offset, count);
  } catch (const Error&) {
    return {};
  }
}

std::string first_chunk_of(const InputFile& segment) {
  return glance_at(segment, 0, capture::parse_chunk(glance_at(segment, 0, capture::chunk_header_size)).size);
}

/// The name that the writer gave a file that has since been renamed; empty if it is no part of a capture.
std::string original_name(const InputFile& file, const WarningSink& warn) {
  const std::string magic = glance_at(file, 0, sizeof capture::ring_magic);
  if (magic.size() != sizeof capture::ring_magic || !magic.starts_with(capture::chunk_magic)) return {};
  const std::string bytes = read_or_warn(file, max_segment_bytes, warn);
  if (const std::optional<capture::RingSnapshot> ring = capture::parse_ring(bytes)) {
    return capture::file_stem(ring->process) + std::string(capture::ring_extension);
  }
  capture::SegmentReader reader;
  reader.scan(bytes);
  const capture::Definitions& found = reader.definitions();
  return found.process ? capture::segment_name(capture::file_stem(*found.process), found.segment) : std::string();
}

bool has_writers_name(std::string_view name) {
  const std::size_t dot = name.find('.');
  constexpr std::size_t id_digits = 16;
  return (name.ends_with(capture::segment_extension) || name.ends_with(capture::ring_extension)) && dot > id_digits &&
         name[dot - id_digits - 1] == '-' && !name.starts_with(capture::live_ring_prefix);
}

void add_live_ring(RecordedProcess& process, std::string_view stem) {
  if (process.segments.empty() || !process.segments.back()->is_on_disk()) return;
  const auto live = std::filesystem::path(capture::shared_memory_directory) / capture::live_ring_name(stem);
  if (capture::ring_belongs_to(live, std::filesystem::absolute(process.segments.back()->path()).parent_path())) {
    process.rings.push_back(file_on_disk(live));
  }
}

/// A segment restates the open communicators in its first chunk, so that is nearly always enough.
capture::Definitions identify(const InputFiles& segments, bool first_chunk_will_do = true) {
  capture::Definitions found;
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    for (const bool whole : {false, true}) {
      if (!whole && !first_chunk_will_do) continue;
      capture::SegmentReader reader(std::move(found));
      reader.scan(whole ? glance_at(**segment, 0, max_segment_bytes) : first_chunk_of(**segment));
      found = reader.definitions();
      if (found.process && !found.comms.empty()) return found;
    }
  }
  return found;
}

Time last_chunk_time(const RecordedProcess& process) {
  for (auto segment = process.segments.rbegin(); segment != process.segments.rend(); ++segment) {
    const std::uint64_t size = (*segment)->size();
    for (const std::size_t tail : {std::size_t{4} << 10, std::size_t{96} << 10, max_segment_bytes}) {
      const std::string bytes = glance_at(**segment, size - std::min(size, tail), tail);
      const std::vector<capture::Chunk> chunks = capture::SegmentReader().scan(bytes);
      if (!chunks.empty()) return capture::TimeScale(process.info.start, chunks.back().anchor).anchor_ns();
      if (tail >= size) break;
    }
  }
  return 0;
}

void warn_of_anonymous_files(const RecordedProcess& process, const WarningSink& warn) {
  read_ring(process, warn);
  for (const auto& segment : process.segments) {
    try {
      capture::SegmentReader reader;
      reader.scan(segment->read(0, max_segment_bytes));
      const std::string problem = reader.problem();
      warn(fmt::format("{}: {}{}left out, as nothing in it says which rank it is from", segment->path().string(),
                       problem, problem.empty() ? "" : "; "));
    } catch (const Error& error) {
      warn(error.what());
    }
  }
}

}  // namespace

std::string read_or_warn(const InputFile& file, std::size_t limit, const WarningSink& warn) {
  try {
    if (file.size() > limit) warn(fmt::format("{}: only its first {} MiB are read", file.path().string(), limit >> 20));
    return file.read(0, limit);
  } catch (const Error& error) {
    warn(error.what());
    return {};
  }
}

std::vector<RecordedProcess> group_capture_files(const InputFiles& files, const WarningSink& warn) {
  std::map<std::string, InputFiles> copies_by_name;
  for (const auto& file : files) {
    const std::string name = file->path().filename();
    const std::string original = has_writers_name(name) ? name : original_name(*file, warn);
    if (!original.empty()) {
      copies_by_name[original].push_back(file);
    } else if (name.ends_with(capture::segment_extension)) {
      copies_by_name[name].push_back(file);
    }
  }
  std::vector<std::filesystem::path> names;
  names.reserve(copies_by_name.size());
  for (const auto& [name, copies] : copies_by_name) names.emplace_back(name);

  std::vector<RecordedProcess> processes;
  for (const capture::ProcessFiles& group : capture::group_by_process(names)) {
    RecordedProcess& process = processes.emplace_back();
    for (const std::filesystem::path& name : group.segments) {
      const InputFiles& copies = copies_by_name[name];
      process.segments.push_back(*std::ranges::max_element(copies, {}, &InputFile::size));
    }
    if (group.ring) process.rings = copies_by_name[*group.ring];
    add_live_ring(process, group.stem);
  }
  return processes;
}

bool survey(RecordedProcess& process, const WarningSink& warn) {
  const capture::Definitions definitions = identify(process.segments);
  const std::optional<capture::RingSnapshot> ring = read_ring(process, ignore_warning);
  for (const auto& [id, comm] : definitions.comms) process.ranks.push_back(comm.global_rank);
  if (ring) {
    process.info = ring->process;
    process.period.include(ring->last_sign_of_life);
    for (const capture::RingComm& comm : ring->comms) process.ranks.push_back(comm.info.global_rank);
  }
  if (definitions.process) process.info = *definitions.process;
  if (process.ranks.empty() && process.info.rank != no_rank) process.ranks.push_back(process.info.rank);
  if (process.ranks.empty() || (!ring && !definitions.process)) {
    warn_of_anonymous_files(process, warn);
    return false;
  }

  std::ranges::sort(process.ranks);
  process.ranks.erase(std::unique(process.ranks.begin(), process.ranks.end()), process.ranks.end());
  process.period.include({process.info.start.wall_ns, process.info.start.wall_ns});
  process.period.include(last_chunk_time(process));
  return true;
}

std::vector<CommInfo> read_communicators(const RecordedProcess& process) {
  std::map<CommId, CommInfo> by_id = identify(process.segments, false).comms;
  if (const std::optional<capture::RingSnapshot> ring = read_ring(process, ignore_warning)) {
    for (const capture::RingComm& comm : ring->comms) by_id.try_emplace(comm.info.id, comm.info);
  }
  std::vector<CommInfo> comms;
  comms.reserve(by_id.size());
  for (auto& [id, comm] : by_id) comms.push_back(std::move(comm));
  return comms;
}

std::optional<capture::RingSnapshot> read_ring(const RecordedProcess& process, const WarningSink& warn) {
  std::optional<capture::RingSnapshot> latest;
  for (const auto& file : process.rings) {
    const std::optional<std::string> bytes =
        file->is_on_disk() ? capture::copy_ring(file->path()) : read_or_warn(*file, max_ring_bytes, warn);
    if (!bytes) continue;  // Its process has just exited.
    std::optional<capture::RingSnapshot> ring = capture::parse_ring(*bytes);
    if (!ring)
      warn(fmt::format("{}: is damaged, or is not a crash ring that this version can read", file->path().string()));
    if (ring && (!latest || ring->taken > latest->taken)) latest = std::move(ring);
  }
  return latest;
}

std::optional<Time> first_chunk_time(const RecordedProcess& process, const InputFile& segment) {
  const std::string bytes = first_chunk_of(segment);
  const capture::ParsedChunk parsed = capture::parse_chunk(bytes);
  if (parsed.status != capture::ChunkStatus::intact) return std::nullopt;
  return capture::TimeScale(process.info.start, parsed.chunk.anchor).anchor_ns();
}

}  // namespace hccl_diag::collectives
