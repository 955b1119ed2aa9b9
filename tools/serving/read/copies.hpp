#pragma once

#include <vector>

#include "io/console.hpp"
#include "serving/model/device_records.hpp"
#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

// Hosts that record to a shared directory each have every file, and people copy a running recording more than once.
// Among files with the same name and host, these drop any whose records are a prefix of another's, with a warning.

void drop_copies(std::vector<EventFile>& files, const WarningSink& warn);
void drop_copies(std::vector<OperatorFile>& files, const WarningSink& warn);

}  // namespace hccl_diag::serving
