#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/capture/reader/ring_reader.hpp"
#include "formats/source/input_file.hpp"
#include "job/period.hpp"

namespace hccl_diag::collectives {

/// Far above the 8 MiB at which the writer begins a new segment.
inline constexpr std::size_t max_segment_bytes = std::size_t{256} << 20;

/// The files of one process, and what a glance at their two ends shows.
struct RecordedProcess {
  InputFiles segments;  ///< Oldest first.
  InputFiles rings;     ///< Copies of its crash ring, and the ring itself if it is still in shared memory.

  ProcessInfo info;
  std::vector<Rank> ranks;  ///< Sorted. A process that drives several devices may turn out to have more.
  Period period;            ///< From its start to its last sign of life.
};

/// Sorts the files of captures into processes, and leaves out all others. Of several copies of a segment it takes the
/// longest. Only `segments` and `rings` are set.
std::vector<RecordedProcess> group_capture_files(const InputFiles& files, const WarningSink& warn);

/// Sets the other members. Returns false, after a warning for each file, if none of them says whose it is.
bool survey(RecordedProcess& process, const WarningSink& warn);

/// Those that its newest segment and its crash ring know, which include all that are open. It reads that whole segment.
std::vector<CommInfo> read_communicators(const RecordedProcess& process);

/// The latest state of its crash ring.
std::optional<capture::RingSnapshot> read_ring(const RecordedProcess& process, const WarningSink& warn);

/// When the first chunk of one of its segments was written. Empty if that chunk is not intact.
std::optional<Time> first_chunk_time(const RecordedProcess& process, const InputFile& segment);

/// A warning, and no bytes, for a file that cannot be read.
std::string read_or_warn(const InputFile& file, std::size_t limit, const WarningSink& warn);

}  // namespace hccl_diag::collectives
