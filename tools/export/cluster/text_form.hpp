#pragma once

#include <filesystem>
#include <vector>

#include "export/cluster/overview.hpp"

// The three small text files. A matrix or step table without rows is not written.

namespace hccl_diag::cluster {

void write_matrix_json(const std::filesystem::path& path, const std::vector<ascend::Link>& links, const Groups& groups);
void write_groups_json(const std::filesystem::path& path, const Groups& groups);
void write_steps_csv(const std::filesystem::path& path, const ClusterSteps& steps);

}  // namespace hccl_diag::cluster
