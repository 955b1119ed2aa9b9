#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "io/output/sink.hpp"

namespace hccl_diag::metrics {

/// Values by source line that do not come from a PROFILE file, such as those of a capture.
struct LineProfile {
  struct Column {
    std::string name;  ///< A name such as "time".
    std::string unit;  ///< A unit such as "ms". It may be empty.
    bool sorts = false;
  };
  /// Module, file, procedure and line. An empty file and line 0 are unknown.
  using Location = std::tuple<std::string, std::string, std::string, std::uint32_t>;

  std::string program;
  std::string remarks;  ///< What a reader should know of the values.
  std::vector<Column> columns;
  std::map<Location, std::vector<double>> values;  ///< One for each column.
};

/// Writes the profile as a PROFILE document. A column's shortName is its position, and its nativeName its name.
void write_profile(const LineProfile& profile, Sink& out);

}  // namespace hccl_diag::metrics
