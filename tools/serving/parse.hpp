#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "serving/model/recording.hpp"
#include "serving/model/time_zone.hpp"

namespace hccl_diag::serving {

struct ParseOptions {
  std::filesystem::path input;
  std::filesystem::path output = "output";
  bool write_database = true;
  bool write_csv = true;
  bool write_trace = true;
  /// If set, only tables of spans are written: those of these names, and the usual ones.
  std::optional<std::vector<std::string>> spans;
  std::size_t moe_layers = 58;
  TimeZone zone;
  bool print_json = false;
};

/// The destinations of log messages, one for each level.
struct ParseLog {
  WarningSink debug;
  WarningSink warning;
  WarningSink error;
};

/// Returns what hccl-diag captured under a directory, if anything.
using CaptureReader = std::function<std::vector<CapturedRank>(const std::filesystem::path&, const WarningSink&)>;

/// Reads the recordings under the input path, writes the results, and prints a summary to standard output.
/// Returns false if some input had to be skipped.
/// Throws `Error` if nothing could be read or the results cannot be written.
bool parse_recordings(const ParseOptions& options, const CaptureReader& read_capture, const ParseLog& log);

}  // namespace hccl_diag::serving
