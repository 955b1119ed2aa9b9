#pragma once

#include <filesystem>

#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

/// Reads an ms_service_*.db of either table format. Throws, naming the file, if it is damaged.
EventFile read_service_file(const std::filesystem::path& path);

}  // namespace hccl_diag::serving
