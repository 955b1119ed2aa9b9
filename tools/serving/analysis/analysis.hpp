#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/batches.hpp"
#include "serving/analysis/communication.hpp"
#include "serving/analysis/curves.hpp"
#include "serving/analysis/requests.hpp"
#include "serving/analysis/scheduler_state.hpp"

namespace hccl_diag::serving {

/// The results that several outputs need, computed once. They point into the recording, which must outlive them.
struct Analysis {
  Analysis(const Recording& events, const std::vector<CapturedRank>& capture)
      : recording(events),
        batches(find_batches(events)),
        requests(find_requests(events, batches)),
        kv_history(find_kv_history(events)),
        queue_lengths(find_queue_lengths(events)),
        prefill_speeds(prefill_speed_samples(events, batches)),
        decode_speeds(decode_speed_samples(events, batches)),
        communication(events, capture) {}

  const Recording& recording;
  Batches batches;
  std::vector<Request> requests;
  KvHistory kv_history;
  std::vector<QueueLength> queue_lengths;
  std::vector<Sample> prefill_speeds;
  std::vector<Sample> decode_speeds;
  CommunicationTime communication;
};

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

/// A request that arrived, and had not finished when the recording ends. Times are in microseconds.
struct UnfinishedRequest {
  const Request* request = nullptr;
  const Event* last_event = nullptr;  ///< The latest event that names the request.
  double age = 0;                     ///< From its arrival to the end of the recording.
  double silence = 0;                 ///< From the end of `last_event` to the end of the recording.
};

/// Returns the unfinished requests, the oldest first.
std::vector<UnfinishedRequest> find_unfinished_requests(const Analysis& analysis);

}  // namespace hccl_diag::serving
