#pragma once

#include <optional>
#include <vector>

#include "serving/analysis/batches.hpp"
#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// What the recording tells about one request. Times are in microseconds; what it does not tell is left empty.
struct Request {
  RequestId id = 0;
  bool has_own_events = false;  ///< False if it is only ever named together with others.
  const Event* arrival = nullptr;
  std::optional<double> prompt_tokens;
  std::optional<double> reply_tokens;
  const Value* cache_hit_rate = nullptr;
  std::vector<Interval> waits;
  std::optional<Interval> until_first_token;
  std::optional<Interval> lifetime;   ///< From arrival to completion.
  std::optional<double> last_output;  ///< Known for an unfinished request too, if it streams its reply.

  std::optional<double> total_wait() const;
};

/// Returns every request of the recording, indexed by its id.
std::vector<Request> find_requests(const Recording& recording, const Batches& batches);

}  // namespace hccl_diag::serving
