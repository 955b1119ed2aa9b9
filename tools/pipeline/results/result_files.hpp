#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

inline constexpr std::string_view page_name = "pipeline.html";

struct WantedFiles {
  bool timeline = true;     ///< The trace, timeline.csv and the chart.
  bool statistics = true;   ///< The other CSV files, and the pie of cycles by instruction.
  bool owner_only = false;  ///< The files get mode 0600, whatever the umask allows.
};

/// The first chip of a program writes into `directory`, the others into its folders chip2, chip3 and so on.
std::filesystem::path chip_directory(const std::filesystem::path& directory, std::size_t number);

/// Writes all of the files or none.
void write_results(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory,
                   WantedFiles wanted);

}  // namespace hccl_diag::pipeline
