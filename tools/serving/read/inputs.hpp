#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/console.hpp"

namespace hccl_diag::serving {

/// What msprof left in a PROF_* directory. A path is empty if the file is missing.
struct ProfDirectory {
  std::filesystem::path path;
  std::string name;
  std::filesystem::path events;  ///< msproftx.db
  std::filesystem::path host_start_log;
  std::filesystem::path start_info;
  std::filesystem::path info;
  std::vector<std::filesystem::path> traces;           ///< msprof_*.json
  std::vector<std::filesystem::path> operator_tables;  ///< op_summary*.csv and op_statistic*.csv
};

/// Each list is in path order.
struct Inputs {
  std::vector<std::filesystem::path> service_files;
  std::vector<std::filesystem::path> operator_files;
  std::vector<ProfDirectory> prof_directories;
  std::vector<std::filesystem::path> torch_traces;

  bool empty() const {
    return service_files.empty() && operator_files.empty() && prof_directories.empty() && torch_traces.empty();
  }
};

/// Where problems with the input go.
struct InputWarnings {
  WarningSink warn;
  WarningSink skipped;  ///< Something could not be read, so the results are incomplete.
};

/// Searches `root` at any depth, following links.
Inputs find_inputs(const std::filesystem::path& root, const InputWarnings& warnings);

struct HostAndPid {
  std::string host;
  std::int64_t pid = 0;
};

/// From a file named PREFIX<host>-<pid>.db.
HostAndPid host_and_pid_in_name(const std::filesystem::path& file, std::string_view prefix);

inline constexpr std::string_view service_file_prefix = "ms_service_";
inline constexpr std::string_view operator_file_prefix = "ascend_service_profiler_";

}  // namespace hccl_diag::serving
