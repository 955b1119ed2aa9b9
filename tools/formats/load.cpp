#include "formats/load.hpp"

#include <algorithm>
#include <array>

#include "formats/archive/archive_reader.hpp"
#include "formats/ascend/ascend_source.hpp"
#include "formats/ascend_logs/log_source.hpp"
#include "formats/capture/capture_source.hpp"
#include "formats/flight_recorder/dump_source.hpp"
#include "formats/profiler_trace/trace_source.hpp"
#include "io/error.hpp"

namespace hccl_diag::collectives {
namespace {

struct KnownFormat {
  std::string_view what;
  SourceOpener open;
  bool shows_hangs;  ///< It tells where each rank stands now.
  bool shows_times;
};

/// The best first.
constexpr std::array known_formats = {
    KnownFormat{"captures", open_captures, true, true},
    KnownFormat{"Ascend profiles", open_ascend_profiles, false, true},
    KnownFormat{"profiler traces", open_profiler_traces, false, true},
    KnownFormat{"flight-recorder dumps", open_flight_recorder_dumps, true, false},
};

std::string joined_paths(std::span<const std::filesystem::path> paths) {
  if (paths.size() > 3) return fmt::format("{} and {} more", paths.front().string(), paths.size() - 1);
  std::string text;
  for (const std::filesystem::path& path : paths) text += (text.empty() ? "" : ", ") + path.string();
  return text;
}

}  // namespace

std::unique_ptr<JobSource> open_job(std::span<const std::filesystem::path> inputs, Depth depth,
                                    const WarningSink& warn) {
  const InputFiles files = with_archive_members(list_input_files(inputs, warn), inputs, warn);
  auto formats = known_formats;
  std::stable_partition(formats.begin(), formats.end(), [&](const KnownFormat& format) {
    return depth == Depth::newest ? format.shows_hangs : format.shows_times;
  });

  std::unique_ptr<JobSource> source;
  std::string_view taken;
  bool shows_hangs = false;
  for (const KnownFormat& format : formats) {
    if (!source) {
      source = format.open(files, warn);
      taken = format.what;
      shows_hangs = format.shows_hangs;
    } else if (format.open(files, [](std::string_view) {})) {
      warn(fmt::format("{}: reading its {}, and not its {}", joined_paths(inputs), taken, format.what));
    }
  }
  // Logs add to what tells where the ranks stand, and else are all there is to tell it.
  if (source && depth == Depth::newest && shows_hangs) return with_logs(std::move(source), files, warn);
  if (!source || depth == Depth::newest) {
    if (std::unique_ptr<JobSource> logs = open_logs(files, warn)) return logs;
  }
  if (!source) {
    fail(
        "{}: holds no capture, Ascend profile, profiler trace or flight-recorder dump; `hccl-diag record` makes a "
        "capture",
        joined_paths(inputs));
  }
  return source;
}

Job load_job(const JobSource& source, const Selection& selection) {
  Job job = source.load(selection);
  if (job.ranks.empty() && !job.reports) {
    fail("{}", selection.ranks.is_all() ? "no rank of the input can be read" : "the input has none of --ranks");
  }
  return job;
}

Job load_job(std::span<const std::filesystem::path> inputs, const Selection& selection, const WarningSink& warn) {
  return load_job(*open_job(inputs, selection.depth, warn), selection);
}

}  // namespace hccl_diag::collectives
