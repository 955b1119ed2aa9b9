#include "formats/capture/windows.hpp"

#include <algorithm>
#include <numeric>

#include "backends/capture/reader/segment_reader.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

/// No call takes fewer bytes in a capture.
constexpr std::uint64_t least_bytes_per_call = 6;

std::uint64_t bytes_of(const RecordedProcess* process) {
  std::uint64_t bytes = 0;
  for (const auto& segment : process->segments) bytes += segment->size();
  return bytes;
}

/// When the process's calls in the period began. It stops once there are more than `most`.
std::vector<Time> call_times(const RecordedProcess& process, const Period& period, std::uint64_t most) {
  std::vector<Time> times;
  for (std::size_t index = 0; index < process.segments.size() && times.size() <= most; ++index) {
    const auto begin_of = [&](std::size_t at) {
      return at < process.segments.size() ? first_chunk_time(process, *process.segments[at]) : std::nullopt;
    };
    if (begin_of(index + 1).value_or(end_of_time) < period.begin) continue;
    if (index > 0 && begin_of(index - 1).value_or(0) > period.end) break;
    const std::string bytes = read_or_warn(*process.segments[index], max_segment_bytes, [](std::string_view) {});
    for (const capture::Chunk& chunk : capture::SegmentReader().scan(bytes)) {
      capture::decode_events(chunk.events, capture::TimeScale(process.info.start, chunk.anchor),
                             [&](CommId, const Op& op) {
                               if (period.contains(op.begin)) times.push_back(op.begin);
                             });
    }
  }
  return times;
}

/// Hosts start and end at somewhat different times. Only what both their start and their end are off by can be their
/// clock's doing.
std::map<std::string, std::int64_t> offsets_from(const std::string& host,
                                                 std::span<const RecordedProcess* const> processes) {
  std::map<std::string, Period> periods;
  for (const RecordedProcess* process : processes) periods[process->info.host].include(process->period);
  std::map<std::string, std::int64_t> offsets;
  for (const auto& [name, period] : periods) {
    const auto at_start = static_cast<std::int64_t>(period.begin - periods.at(host).begin);
    const auto at_end = static_cast<std::int64_t>(period.end - periods.at(host).end);
    offsets[name] = std::clamp<std::int64_t>(0, std::min(at_start, at_end), std::max(at_start, at_end));
  }
  return offsets;
}

}  // namespace

WindowPlan::WindowPlan(std::span<const RecordedProcess* const> processes, const Period& period, std::size_t workers)
    : period_(period) {
  std::vector<std::uint64_t> sizes(processes.size());
  std::ranges::transform(processes, sizes.begin(), bytes_of);
  const std::uint64_t bytes = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
  if (bytes < least_bytes_per_call * calls_per_window) return;

  const auto largest = std::ranges::max_element(sizes);
  const RecordedProcess& reference = *processes[largest - sizes.begin()];
  const double ranks = static_cast<double>(bytes) / *largest;
  const auto most = static_cast<std::uint64_t>(most_calls * workers / ranks);
  std::vector<Time> times = call_times(reference, period, most);
  std::ranges::sort(times);
  if (times.size() > most) {
    fail(
        "the input holds more than the {} calls that one analysis takes; choose about {} of it with --last, or with "
        "--since and --until",
        format_count(most_calls * workers), format_duration(static_cast<double>(times[most / 2] - times[0])));
  }
  const auto count = static_cast<std::size_t>(times.size() * ranks / calls_per_window) + 1;
  for (std::size_t index = 1; index < count; ++index) cuts_.push_back(times[times.size() * index / count]);
  cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());
  host_offsets_ = offsets_from(reference.info.host, processes);
}

Period WindowPlan::window(std::size_t index, const RecordedProcess& process) const {
  const auto cut = [&](std::size_t at) { return cuts_[at] + static_cast<Time>(host_offsets_.at(process.info.host)); };
  return period_.intersection({index == 0 ? 0 : cut(index - 1), index == cuts_.size() ? end_of_time : cut(index) - 1});
}

}  // namespace hccl_diag::collectives
