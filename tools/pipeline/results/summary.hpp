#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/results/simulation.hpp"

// What the command prints about a program's chips, whose files are under `directory`.

namespace hccl_diag::pipeline {

std::string text_summary(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory);
std::string json_summary(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory);

}  // namespace hccl_diag::pipeline
