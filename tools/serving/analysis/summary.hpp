#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/analysis.hpp"
#include "serving/analysis/slow_requests.hpp"
#include "serving/analysis/throughput.hpp"

namespace hccl_diag::serving {

/// Returns the names of the spans that every summary describes, together with `further_names`.
std::set<std::string_view> span_names_with(const std::vector<std::string>& further_names);

struct NamedDistribution {
  std::string name;
  Distribution milliseconds;
};

/// The figures that the terminal, `--json` and the report show. Durations are in milliseconds.
struct Summary {
  std::size_t request_count = 0;
  std::size_t finished_count = 0;
  std::int64_t lost_events = 0;
  Distribution time_to_first_token;
  Distribution time_per_output_token;
  Distribution queue_wait;
  Distribution end_to_end;
  Throughput throughput;
  Distribution tokens_per_second;
  std::vector<NamedDistribution> spans;  ///< Only the spans that occur in the recording are listed.
  Distribution forward_gaps;
  Distribution forward_communication;
  std::vector<SlowRequest> slowest;
};

Summary summarize(const Analysis& analysis, const std::vector<std::string>& further_span_names);

/// Each request's total wait in milliseconds, at the start of its first.
std::vector<Sample> queue_wait_samples(const std::vector<Request>& requests);

/// The milliseconds that each captured forward pass spent in collectives, at its start.
std::vector<Sample> forward_communication_samples(const Analysis& analysis);

}  // namespace hccl_diag::serving
