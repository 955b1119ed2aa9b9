#pragma once

#include <vector>

#include "serving/analysis/batches.hpp"
#include "serving/analysis/communication.hpp"
#include "serving/analysis/curves.hpp"
#include "serving/analysis/kv_cache.hpp"
#include "serving/analysis/queues.hpp"
#include "serving/analysis/requests.hpp"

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

}  // namespace hccl_diag::serving
