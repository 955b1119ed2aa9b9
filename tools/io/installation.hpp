#pragma once

#include <filesystem>

namespace hccl_diag {

/// The directory above the running program's bin/: the build tree, or an installation wherever it has been moved.
std::filesystem::path installation_root();

}  // namespace hccl_diag
