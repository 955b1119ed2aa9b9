// Cuts a long job into windows of time, so that an analysis needs memory for one window and not for the job.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/capture/recorded_process.hpp"

namespace hccl_diag::collectives {

class WindowPlan {
 public:
  /// A window of this many calls takes `slow` about 300 MiB.
  static constexpr std::uint64_t calls_per_window = 1'300'000;
  /// Each process that analyses a job takes up to this many calls, which is about a minute's work.
  static constexpr std::uint64_t most_calls = 64'000'000;

  /// The windows have about equally many calls, as judged by the process with the largest files. Throws `Error`
  /// if `period` holds more than `most_calls` for each of the `workers`.
  WindowPlan(std::span<const RecordedProcess* const> processes, const Period& period, std::size_t workers);

  std::size_t count() const { return cuts_.size() + 1; }
  /// By the clock of the process's host.
  Period window(std::size_t index, const RecordedProcess& process) const;

 private:
  Period period_;
  std::vector<Time> cuts_;
  std::map<std::string, std::int64_t> host_offsets_;
};

}  // namespace hccl_diag::collectives
