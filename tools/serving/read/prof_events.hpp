#pragma once

#include "serving/read/event_file.hpp"
#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

/// Reads the service events that msprof collected, the oldest format. The directory must have `events`.
/// Throws, naming the file, if one is damaged or missing.
EventFile read_prof_events(const ProfDirectory& directory);

}  // namespace hccl_diag::serving
