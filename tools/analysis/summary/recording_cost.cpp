#include "analysis/summary/recording_cost.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hccl_diag::collectives {
namespace {

/// One part of the cost as a share of the time of the ranks that measured it, or NaN if none did.
double share_of(const Job& job, Time RecordingCost::*part) {
  double spent = 0;
  double elapsed = 0;
  for (const RankRecord& rank : job.ranks) {
    if (!rank.cost || (*rank.cost).*part == 0) continue;
    spent += static_cast<double>((*rank.cost).*part);
    elapsed += static_cast<double>(rank.cost->elapsed);
  }
  return elapsed == 0 ? NAN : spent / elapsed;
}

}  // namespace

std::string describe_recording_cost(const Job& job) {
  const double in_calls = share_of(job, &RecordingCost::in_calls);
  const double in_threads = share_of(job, &RecordingCost::in_threads);
  if (std::isnan(in_threads)) return {};
  const std::string calls =
      std::isnan(in_calls) ? "" : fmt::format("{:.2f}% of the job's time in our wrappers, and ", 100 * in_calls);
  return fmt::format("Recording took {}{:.2f}% of a core per process in our threads.\n", calls, 100 * in_threads);
}

void write_recording_cost(JsonWriter& json, const Job& job) {
  json.begin_object("recording_cost").member("wrapper_share", share_of(job, &RecordingCost::in_calls));
  json.member("thread_cpu_share", share_of(job, &RecordingCost::in_threads)).end_object();
}

}  // namespace hccl_diag::collectives
