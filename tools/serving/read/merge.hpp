#pragma once

#include <vector>

#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

/// Makes one recording of all files, and hides the differences between frameworks' ways to name requests and states.
Recording merge_event_files(std::vector<EventFile> files);

}  // namespace hccl_diag::serving
