#pragma once

#include <vector>

#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

/// Inside the engine a request has other ids: a number that a link event maps to it, or its own id with a suffix.
/// This drops the link events and makes every entry an index into the result, which holds the ids that clients used.
std::vector<RequestName> resolve_request_ids(std::vector<EventFile>& files);

}  // namespace hccl_diag::serving
