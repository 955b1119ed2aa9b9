#pragma once

#include <vector>

#include "serving/analysis/analysis.hpp"

namespace hccl_diag::serving {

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
